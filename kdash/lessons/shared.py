"""What several lessons compute with: fixed points, and the product's engine applied to them."""

from collections.abc import Iterator

import numpy as np

from kdash.core.keys import generator
from kdash.core.records import Score, Tasks
from kdash.core.registry import CRITERIA
from kdash.core.space import Space
from kdash.core.study import Study
from kdash.core.text import listed
from kdash.data import prepare
from kdash.datasets import make_clusters
from kdash.engine.analysis import Analysis
from kdash.engine.options import split_options
from kdash.engine.plan import make_plan, score_sweep
from kdash.engine.run import run
from kdash.engine.runner import Runner

# At an overlap of 0 the clusters jump far apart, which would jolt a slider's first step.
APART = 0.001
WELL_KNOWN = (
    "elbow",
    "calinski_harabasz",
    "jump",
    "krzanowski_lai",
    "silhouette",
    "davies_bouldin",
    "mojena",
    "bic",
    "gap",
    "prediction_strength",
)
VERDICT = "kdash's verdict"


def clusters(
    n: int, k: int = 3, shape: str = "round", overlap: float = APART
) -> tuple[np.ndarray, np.ndarray]:
    """Points and their true groups. Round ones are turned, to fill a wide picture."""
    X, truth = make_clusters(n, k, shape=shape, overlap=overlap, seed=1)
    return (X[:, ::-1] if shape == "round" else X), truth


def even_square(n: int) -> np.ndarray:
    return generator(0, "lesson noise").random((n, 2)) * 10


def study_of(X: np.ndarray, tasks: Tasks, k_max: int, **options: object) -> Study:
    """A study of the points as they are, unscaled, with any options of `analyze`."""
    spec = split_options({"k_max": k_max, "resamples": 20, **options})[1]
    return Study(Space(np.ascontiguousarray(X, dtype=float)), spec, k_max, tasks)


def scores_of(study: Study) -> Iterator[Score]:
    """The study's criteria, each on its usual algorithm, the cheap ones first."""
    for algorithm, criterion in make_plan(study.spec, study.space).steps:
        yield score_sweep(study.sweep(algorithm), criterion)


def verdict_on(X: np.ndarray, tasks: Runner, **options: object) -> Analysis:
    """What `kdash.analyze` says."""
    data_options, spec, _ = split_options(options)
    return run(prepare(X, data_options), spec, tasks)


def verdict_in_words(result: Analysis) -> str:
    others = [other.k for other in result.verdict.alternatives]
    aside = f", with k = {others[0]} as its first alternative" if others else ""
    return f"The verdict of kdash is “{result.verdict.headline.lower()}”{aside}."


def picks_in_words(picks: dict[str, int | None]) -> str:
    """Such as "Elbow and Silhouette say 3; BIC says 9.", from picks by criterion."""
    clauses = []
    for k in sorted(set(picks.values()), key=lambda k: k or np.inf):
        names = [CRITERIA[name].label for name in picks if picks[name] == k]
        says = "says" if len(names) == 1 else "say"
        clauses.append(f"{listed(names)} {says} {k or 'nothing'}")
    return f"{'; '.join(clauses)}."
