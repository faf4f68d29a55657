"""Time the solver on a synthetic problem of the paper's size, against the direct form.

    python -m benchmarks.states_speed [--steps 600]

The direct form keeps P = (XᵀX + n·r·I)⁻¹Xᵀ, factored once through the smaller system, and
multiplies by P and X for each direction and each rounding. All else is the product's own code, so
it shares the oracles and the coupling and takes the same steps. Both run on one thread.
"""

import argparse
import time

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from pipeline.states.classifiers import Scaled
from pipeline.states.config import Optimisation
from pipeline.states.coupling import Coupling
from pipeline.states.objective import Objective
from pipeline.states.oracles import Oracles
from pipeline.states.ridge import Ridge
from pipeline.states.solver import solve
from pipeline.states.synthetic import planted_clips
from pipeline.support.threads import one_thread


class DirectRidge:
    def __init__(self, centred, weight):
        rows, width = centred.shape
        self.features = centred
        if width < rows:
            system = centred.T @ centred + rows * weight * np.eye(width)
            self.projection = cho_solve(cho_factor(system), centred.T)
        else:
            system = centred @ centred.T + rows * weight * np.eye(rows)
            self.projection = cho_solve(cho_factor(system), centred).T

    def residuals(self, labels):
        # BLAS is quicker over two columns one at a time than over both at once.
        fitted = [self.features @ (self.projection @ column) for column in labels.T]
        return labels - labels.mean(axis=0) - np.column_stack(fitted)

    sketch = residuals

    def cost(self, labels, residuals):
        return np.vdot(labels, residuals) / len(labels)


def timed(form, clips, steps):
    """The solution, and the seconds spent before and in the solver."""
    fit, started = Optimisation(beta=1), time.process_time()
    ridges = (
        form(Scaled.of([clip.action_features for clip in clips]).features, fit.action_ridge),
        form(Scaled.of([clip.tracklet_features for clip in clips]).features, fit.state_ridge),
    )
    factored = time.process_time()
    objective = Objective(Coupling(clips), fit.alpha, fit.beta)
    solution = solve(objective, Oracles(clips), ridges, steps, seed=0)
    return solution, factored - started, time.process_time() - factored


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=Optimisation().steps)
    steps = parser.parse_args().steps
    timed(Ridge, planted_clips(3)[0], 1)  # compiles the oracles
    clips, _ = planted_clips(100, sizes=(50, 30), widths=(3000, 8000))
    print("| form | set-up (s) | steps (s) | total (s) | objective |\n|---|---|---|---|---|")
    totals, labels = [], []
    for name, form in (("product", Ridge), ("direct", DirectRidge)):
        with one_thread():
            solution, before, within = timed(form, clips, steps)
        totals.append(before + within)
        labels.append(np.concatenate([half.labels.ravel() for half in solution.rounded]))
        cells = f"{before:.1f} | {within:.1f} | {totals[-1]:.1f} | {solution.objective:.9f}"
        print(f"| {name} | {cells} |", flush=True)
    print(f"{totals[1] / totals[0]:.1f}× faster; {(labels[0] != labels[1]).sum()} labels differ")


if __name__ == "__main__":
    main()
