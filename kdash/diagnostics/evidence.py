"""What the verdict rests on: the valleys between its clusters, and agreement against its null."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.ensemble import Ensemble, EnsembleFit
from kdash.algorithms.ensemble.null import before_the_null, null_agreements
from kdash.algorithms.valley import ValleyFit
from kdash.algorithms.valley.separation import shuffled
from kdash.core.labels import adjusted_rand, contingency, count_clusters
from kdash.core.text import sentences
from kdash.diagnostics.tables import noted
from kdash.engine.analysis import Analysis, ResultLike, analysis_of
from kdash.errors import NotApplicable
from kdash.verdict.boundaries import Boundary, boundaries, unrounded
from kdash.verdict.records import ENSEMBLE, LATENT, VALLEYS, Answer

MAX_PAIRS = 6
_BINS = 10, 48
_LEAST_SHARE = 1e-6  # of a posterior, so that certain rows pile up at the ends


@dataclass(frozen=True, eq=False)
class Evidence:
    answer: Answer  # the verdict's or, if that is no clusters, the best split that it turned down
    turned_down: bool
    pairs: list[Boundary]  # the weakest first
    by_odds: bool  # positions are the log-odds of two latent classes, and no valley is measured
    note: str

    @property
    def edges(self) -> np.ndarray:
        """Of the bins, the same for all pairs, with one at 0. Far rows count in the outer ones."""
        sides = [side for pair in self.pairs[:MAX_PAIRS] for side in pair.positions]
        low, high = (
            min(np.quantile(s, 0.01) for s in sides),
            max(np.quantile(s, 0.99) for s in sides),
        )
        count = np.clip(3 * np.sqrt(2 * np.mean(list(map(len, sides)))), *_BINS)
        step = (high - low) / count or 1.0
        return step * np.arange(np.floor(low / step) - 1, np.ceil(high / step) + 2)

    def counts(self, pair: Boundary) -> np.ndarray:
        edges = self.edges
        return np.array(
            [np.histogram(s.clip(edges[0], edges[-1]), edges)[0] for s in pair.positions]
        )

    def reading(self, pair: Boundary) -> str:
        what = "valley" if pair.z > C.first_valley_z else "no valley"
        return (
            "" if self.by_odds else f"{'clear ' * bool(pair.z > C.clear_z)}{what}, z = {pair.z:.1f}"
        )

    @property
    def summary(self) -> str:
        lead = "The verdict turned this split down." if self.turned_down else ""
        more = f"These are the closest {MAX_PAIRS} of {len(self.pairs)} pairs."
        bent = (
            "Bent clusters are compared by which is nearer to each row. Most methods slice them, "
            "so their agreement says little."
        )
        return sentences(
            lead,
            "" if self.by_odds else f"A valley counts from z = {C.first_valley_z}.",
            more * (len(self.pairs) > MAX_PAIRS),
            bent * any(pair.bent for pair in self.pairs[:MAX_PAIRS]),
            self.note,
        )


@dataclass(frozen=True, eq=False)
class Agreement:
    observed: float
    null: tuple[float, ...]


def separation(result: ResultLike) -> pd.DataFrame:
    """For each neighbouring pair of the answer's clusters: the valley's z, and a histogram.

    `position` runs along the direction that separates the pair, with the valley at 0. `attrs` has
    the `agreement` of other methods with the answer and, as `null`, that in tables without
    clusters. Where the answer is no clusters, the split that came nearest is shown.
    """
    analysis = analysis_of(result)
    found = evidence_of(analysis)
    middles = (found.edges[1:] + found.edges[:-1]) / 2
    tables = [
        pd.DataFrame(
            {
                "first": pair.clusters[0],
                "second": pair.clusters[1],
                "z": pair.z,
                "position": middles,
            }
            | dict(zip(("rows_of_first", "rows_of_second"), found.counts(pair), strict=True))
        )
        for pair in found.pairs
    ]
    agreed = agreement_of(analysis)
    facts = {} if agreed is None else {"agreement": agreed.observed, "null": agreed.null}
    return noted(pd.concat(tables, ignore_index=True), found.note, **facts)


def evidence_of(analysis: Analysis) -> Evidence:
    answer, note = _examined(analysis), analysis.sample_note()
    if (
        by_odds := analysis.verdict.strategy == "latent_class"
        and answer.k in analysis.fit(LATENT).models
    ):
        pairs = _confused_classes(analysis, answer)
    else:
        X, rows = _coordinates(analysis, answer)
        pairs = analysis.tasks.call("Valleys", boundaries, X, answer.labels[rows])
        note = analysis.sample_note(len(rows))
    if not pairs:
        raise NotApplicable("There are no two groups to compare.")
    return Evidence(answer, answer.k != analysis.verdict.answer.k, pairs, by_odds, note)


def agreement_of(analysis: Analysis) -> Agreement | None:
    """None where the verdict has no use for it: among latent classes, or in too plain a table."""
    if analysis.verdict.strategy == "latent_class" or (ensemble := _ensemble(analysis)) is None:
        return None
    answer = _examined(analysis)
    if count_clusters(pooled := ensemble.on_pool(answer.labels)) < 2:
        return None
    null = null_agreements(ensemble, count_clusters(pooled), analysis.spec.seed, analysis.tasks)
    return Agreement(before_the_null(ensemble, pooled).agreement, null)


def other_groups(analysis: Analysis, algorithm: str, labels: np.ndarray | None = None) -> str:
    """A sentence if the algorithm, at the same k, finds other clusters than the answer or these."""
    what = "the answer's" if labels is None else "those shown"
    labels = analysis.verdict.answer.labels if labels is None else labels
    fit = analysis.fits.get(algorithm)
    return differing(None if fit is None else fit.labels.get(count_clusters(labels)), labels, what)


def differing(drawn: np.ndarray | None, labels: np.ndarray, what: str = "the answer's") -> str:
    if drawn is None or count_clusters(drawn) != count_clusters(labels):
        return ""
    alike = adjusted_rand(drawn, labels)
    return (
        ""
        if alike > C.stable_rand
        else f"Its groups differ from {what} (adjusted Rand {max(alike, 0):.2f})."
    )


def _examined(analysis: Analysis) -> Answer:
    verdict = analysis.verdict
    if split := next(
        (each for each in (verdict.answer, *verdict.alternatives) if each.k > 1), None
    ):
        return split
    if 2 not in verdict.partitions:
        raise NotApplicable("There are no two groups to compare.")
    return Answer(2, verdict.partitions[2], verdict.answer.algorithm, "")


def _ensemble(analysis: Analysis) -> Ensemble | None:
    if analysis.space.n > analysis.spec.max_rows:
        return None
    fit = analysis.fits.get(ENSEMBLE)
    fit = fit if isinstance(fit, EnsembleFit) else analysis.study.sweep(ENSEMBLE).fit
    assert isinstance(fit, EnsembleFit)
    return fit.ensemble


def _coordinates(analysis: Analysis, answer: Answer) -> tuple[np.ndarray, np.ndarray]:
    """The rows as the search that found the answer saw them, and which rows those are."""
    space, everyone = analysis.space, np.arange(analysis.space.n)
    if analysis.verdict.screens_rows and answer.algorithm == VALLEYS:
        fit = analysis.fits[VALLEYS]
        fit = fit if isinstance(fit, ValleyFit) else analysis.study.sweep(VALLEYS).fit
        assert isinstance(fit, ValleyFit)
        return fit.finding.representation.X, everyone
    if (
        analysis.verdict.screens_rows
        and (ensemble := _ensemble(analysis))
        and answer.k in ensemble.best
    ):
        return ensemble.coordinates(answer.k), everyone
    rows = shuffled(space.n)[: C.pool_rows]
    return analysis.tasks.call(
        "Ties and outliers", unrounded, space.X[rows], analysis.spec.seed
    ), rows


def _confused_classes(analysis: Analysis, answer: Answer) -> list[Boundary]:
    """Each class with the one that its rows could most easily belong to, the closest first."""
    shares, labels = analysis.fit(LATENT).models[answer.k].shares, answer.labels
    shares = shares[:, contingency(labels, shares.argmax(axis=1)).argmax(axis=1)].clip(_LEAST_SHARE)
    confusion = shares.T @ shares / np.sqrt(np.outer(*[shares.sum(axis=0)] * 2))
    np.fill_diagonal(confusion, -1)
    pairs = {(min(a, b), max(a, b)) for a, b in enumerate(confusion.argmax(axis=1).tolist())}
    found = []
    for a, b in sorted(pairs, key=lambda pair: -confusion[pair]):
        odds = np.log(shares[:, b] / shares[:, a])
        found.append(Boundary((a, b), np.nan, (odds[labels == a], odds[labels == b]), False))
    return found
