"""Two classifiers learned from unlabelled clips, and the labelling of any clips with them."""

from collections.abc import Sequence
from dataclasses import dataclass

from pipeline.states.baselines import kmeans_classifiers, nearest_clusters, with_random_features
from pipeline.states.classifiers import LinearClassifier, Scaled
from pipeline.states.clips import Clip, ClipLabelling
from pipeline.states.config import Optimisation
from pipeline.states.coupling import Coupling
from pipeline.states.objective import JointRounding, Objective
from pipeline.states.oracles import Oracles
from pipeline.states.ridge import Ridge
from pipeline.states.solver import SolverResult, solve
from pipeline.states.time_scale import fitted_beta
from pipeline.support.threads import one_thread


def _as_seen_by(method: str, clips: Sequence[Clip], seed: int) -> Sequence[Clip]:
    return [with_random_features(c, seed) for c in clips] if method == "constraints" else clips


@dataclass(frozen=True)
class StateModel:
    method: str
    seed: int
    actions: LinearClassifier
    states: LinearClassifier
    rounding: JointRounding

    def label(self, clips: Sequence[Clip]) -> list[ClipLabelling]:
        """A clip's labels do not depend on the other clips. All must be feasible."""
        with one_thread():
            if self.method == "kmeans":
                return [nearest_clusters(clip, self.actions, self.states) for clip in clips]
            clips = _as_seen_by(self.method, clips, self.seed)
            actions = self.actions.scores([clip.action_features for clip in clips])
            states = self.states.scores([clip.tracklet_features for clip in clips])
        oracles = Oracles(clips)
        return oracles.by_clip(*self.rounding(oracles, actions, states))


def coupling_weight(clips: Sequence[Clip], fit: Optimisation) -> float:
    if fit.method == "separate":
        return 0
    return fitted_beta(clips) if fit.beta is None else fit.beta


def fit_model(
    clips: Sequence[Clip], fit: Optimisation, seed: int
) -> tuple[StateModel, SolverResult | None]:
    """The model, and how the solver got there. k-means has no solver."""
    clips = _as_seen_by(fit.method, clips, seed)
    chunks = Scaled.of([clip.action_features for clip in clips])
    tracklets = Scaled.of([clip.tracklet_features for clip in clips])
    beta = coupling_weight(clips, fit)
    rounding = JointRounding(fit.alpha, beta, len(chunks.features), len(tracklets.features))
    if fit.method == "kmeans":
        classifiers = kmeans_classifiers(clips, chunks, tracklets, seed)
        return StateModel(fit.method, seed, *classifiers, rounding), None

    with one_thread():
        ridges = (
            Ridge(chunks.features, fit.action_ridge),
            Ridge(tracklets.features, fit.state_ridge),
        )
        objective = Objective(Coupling(clips), fit.alpha, beta)
        solution = solve(objective, Oracles(clips), ridges, fit.steps, seed)
        actions, states = (
            scaled.unscaled(*half.ridge.classifier(half.labels))
            for scaled, half in zip((chunks, tracklets), solution.relaxed, strict=True)
        )
    return StateModel(fit.method, seed, actions, states, rounding), solution
