"""The discriminative clustering cost: how badly a ridge regression fits a labelling.

With residuals R = A − XW − b of the best fit to labels A, the cost is ⟨A, R⟩/n, its gradient is
2R/n and the classifier's scores are A − R. R is linear in A, and the solver asks for it only on
labellings that are mostly zero, so one of its two products is a sum of a few rows.
"""

import numpy as np
from numba import njit
from scipy.linalg import cholesky, inv, solve_triangular

from pipeline.segments import Floats


@njit(cache=True)
def _weighted_rows(weights: Floats, matrix: Floats) -> Floats:
    total = np.zeros(matrix.shape[1])
    for row in range(len(weights)):
        if weights[row]:
            for column in range(len(total)):
                total[column] += weights[row] * matrix[row, column]
    return total


class Ridge:
    def __init__(self, centred: Floats, weight: float) -> None:
        rows, width = centred.shape
        self.features, self.penalty = centred, rows * weight
        # A rows × rows matrix makes a step a sum of a few of its rows. It is used where it takes
        # at most twice the memory of the features.
        self._square = rows <= 2 * width
        system = centred @ centred.T if self._square else centred.T @ centred
        system[np.diag_indices_from(system)] += self.penalty
        if self._square:
            matrix = inv(system, overwrite_a=True, assume_a="pos")
            matrix *= self.penalty
        else:  # whitened features U, with fitted values U·Uᵀ·A
            matrix = solve_triangular(cholesky(system, lower=True), centred.T, lower=True).T
        self._matrix = np.ascontiguousarray(matrix)

    def sketch(self, labels: Floats) -> Floats:
        """All that the cost needs of the features. It is linear in the labels."""
        return np.stack([_weighted_rows(column, self._matrix) for column in labels.T])

    def cost(self, labels: Floats, sketch: Floats) -> float:
        sums = np.einsum("ij->j", labels)
        if self._square:
            uncentred = np.vdot(labels.T, sketch)
        else:
            uncentred = np.vdot(labels, labels) - np.vdot(sketch, sketch)
        return float(uncentred - sums @ sums / len(labels)) / len(labels)

    def residuals(self, labels: Floats) -> Floats:
        columns = [
            (part if self._square else column - self._matrix @ part) - column.mean()
            for column, part in zip(labels.T, self.sketch(labels), strict=True)
        ]
        return np.column_stack(columns)

    def classifier(self, labels: Floats) -> tuple[Floats, Floats]:
        """Weights and bias. The normal equations give the weights from the residuals."""
        return self.features.T @ self.residuals(labels) / self.penalty, labels.mean(axis=0)
