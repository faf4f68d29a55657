"""The discriminative clustering cost: how badly a ridge regression fits a labelling.

With residuals R = A − XW − b of the best fit to labels A, the cost is ⟨A, R⟩/n, its gradient is
2R/n and the classifier's scores are A − R. R is linear in A, and the solver asks for it only on
labellings that are mostly zero, so it never multiplies by the feature matrix.
"""

import numpy as np
from scipy.linalg import cholesky, inv, solve_triangular
from scipy.sparse import csr_array

from pipeline.segments import Floats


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

    def residuals(self, labels: Floats) -> Floats:
        product = (csr_array(labels.T) @ self._matrix).T
        uncentred = product if self._square else labels - self._matrix @ product
        return uncentred - labels.mean(axis=0)

    def classifier(self, labels: Floats) -> tuple[Floats, Floats]:
        """Weights and bias. The normal equations give the weights from the residuals."""
        return self.features.T @ self.residuals(labels) / self.penalty, labels.mean(axis=0)
