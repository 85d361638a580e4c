"""Who is in each cluster: in numbers, in a sentence, and as a rule."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from kdash.core.records import FEWEST_AVERAGED, NOISE
from kdash.core.text import counted, listed, named, percent, sentences, shorten
from kdash.data.preparation.cycles import Cycle
from kdash.diagnostics.features import Feature, features_of
from kdash.diagnostics.profiles import examples_of
from kdash.diagnostics.projections import thinned
from kdash.diagnostics.rules import Rule, Rules
from kdash.diagnostics.stability import jaccard, persistence
from kdash.diagnostics.tables import Paragraphs, noted
from kdash.engine.census import Tally
from kdash.engine.partition import Partition
from kdash.errors import NotApplicable
from kdash.evidence.resampling import DISSOLVED, STABLE

_COMPARED_ROWS = 4_000
_TRAITS, _TERMS, _ANNOTATED, _TYPICAL = 4, 6, 2, 3
_TEXT = 140  # characters of a typical text
_TELLING_TERM, _TERM_Z = 0.03, 2
_TELLING = 0.28  # Cliff's delta; a medium effect, by Vargha and Delaney (2000)
_BEYOND_CHANCE = 3.3  # standard errors, for annotations, which did not make the clusters
_SAME_STRETCH = 0.2  # of a curve
_ECHO = 0.85  # the rank correlation from which a second column adds nothing to a sentence


@dataclass(frozen=True)
class Trait:
    """How one cluster stands in one feature."""

    column: str
    label: str  # with the category, if it is one
    effect: float  # Cliff's delta against the other rows, from -1 to 1
    statistic: str  # "median", "mean", or "" for a share
    value: str
    overall: str
    brief: str  # such as "high income"

    @property
    def mostly(self) -> str:
        """Without figures, and so without claiming a category for all of its rows."""
        return self.brief if self.statistic else f"{self.brief} for {self.value}"

    def __str__(self) -> str:
        if not self.overall:
            return self.brief
        value = sentences(self.statistic, self.value)
        return f"{self.brief} ({value}, overall {self.overall})"


@dataclass(frozen=True)
class Portrait:
    cluster: int
    name: str
    rows: int
    share: float
    sentence: str
    summary: str  # the same without figures
    traits: tuple[Trait, ...] = ()  # those in the sentence
    rule: Rule | None = None
    annotations: str = ""  # a sentence on those that line up with it
    typical: tuple[str, ...] = ()  # the names of some rows
    texts: tuple[str, ...] = ()  # and their texts, if they have any
    stability: float = np.nan  # its mean Jaccard index in bootstrap samples
    persists: tuple[int, ...] = ()  # the other k at which it is found too

    @property
    def trust(self) -> str:
        again = f"Also found at k = {listed(map(str, self.persists))}." * bool(self.persists)
        if np.isnan(self.stability):
            return again
        word = (
            "Stable"
            if self.stability >= STABLE
            else "Shifts"
            if self.stability > DISSOLVED
            else "Dissolves"
        )
        return f"{word} in resamples ({self.stability:.2f}). {again or 'Found at this k only.'}"


class Description:
    """Sizes, medians, shares and a rule's figures are those of the whole table.

    Of a table that is known by a sample they are its census's, but a rule's are the sample's.
    Segments are always `resampled`, to give the stability of each.
    """

    def __init__(self, shown: Partition, resampled: bool = False) -> None:
        self._resampled = resampled or shown.analysis.spec.segments
        self.shown, self._labels = shown, shown.on_table
        self._census, self._counts = shown.census, shown.counts
        self.clusters: list[int] = [*range(shown.k), *[NOISE] * bool(self._counts[-1])]
        self._members = [np.flatnonzero(self._labels == cluster) for cluster in self.clusters]
        self._told: dict[int, tuple[Trait, ...]] = {}
        self._rows = thinned(self._labels, _COMPARED_ROWS)
        features = features_of(shown)
        self._by_terms = any(each.is_term for each in features)
        values = np.array([each.values(self._rows) for each in features])
        ranks = pd.DataFrame(values.reshape(-1, len(self._rows))).rank(axis=1).to_numpy()
        effects, errors = _cliffs_deltas(ranks, self._labels[self._rows], self.clusters)
        for j, each in enumerate(features):
            if each.cycle is not None:
                effects[j] = _nearness(
                    each.cycle, values[j], self._labels[self._rows], self.clusters
                )
        telling: dict[object, float] = {}
        for each, effect in zip(features, np.abs(effects[:, : shown.k]).mean(axis=1), strict=True):
            telling[each.column] = max(effect, telling.get(each.column, 0))
        order = sorted(
            range(len(features)),
            key=lambda j: (
                not features[j].clustered,
                features[j].time or 0,
                -round(telling[features[j].column], 9),
            ),
        )
        self.features = [features[j] for j in order]
        self._ranks, self._effects, self._errors = ranks[order], effects[order], errors[order]
        # Of each feature: (medians, means), each by cluster and last for all rows.
        self._centres = [self._summarised(each) for each in self.features]

    @property
    def scope(self) -> str:
        """Which figures are those of all rows, if some are a sample's."""
        if not (rows := self.shown.analysis.dataset.source.sampled_from):
            return ""
        if self._census is None:
            return f"These figures are those of a sample of {len(self._labels):,} of {rows:,} rows."
        left = dict.fromkeys(
            f.column for f in self.features if f.column not in self._census.tallies
        )
        return sentences(
            f"Sizes, shares and medians are those of all {rows:,} rows, the medians closely "
            "approximated. Rules and typical rows come from the sample.",
            f"So do the figures of {named(left)}." * bool(left),
        )

    def profile(self, discreet: bool = False) -> pd.DataFrame:
        """If `discreet`, clusters of a few rows have only their size."""
        sizes = np.append(self._counts[self.clusters], self._counts.sum()).astype(float)
        lines: dict[tuple[object, str], np.ndarray] = {}
        for feature, (medians, means) in zip(self.features, self._centres, strict=True):
            if feature.level is not None:
                lines[feature.column, f"share of {feature.words[feature.level]}"] = means
            elif feature.cycle is not None:
                lines[feature.column, "median"] = feature.cycle.as_given(medians)
            elif feature.words:
                for code, word in feature.words.items():
                    answer = Feature(feature.column, feature.cells, level=code)
                    lines[feature.column, f"share of {word}"] = self._summarised(answer)[1]
            else:
                lines[feature.column, "median"] = medians
                if np.sum(medians == medians[-1]) > len(medians) / 2 > 1:  # as with many zeros
                    lines[feature.column, "mean"] = means
        if discreet:
            lines = {
                (column, statistic): np.where(sizes < FEWEST_AVERAGED, np.nan, line)
                for (column, statistic), line in lines.items()
                if not statistic.startswith("share") or line[-1] * sizes[-1] >= FEWEST_AVERAGED
            }
        lines = {("size", "rows"): sizes, ("size", "share"): sizes / sizes[-1], **lines}
        index = pd.MultiIndex.from_arrays(
            [
                pd.Index(part, dtype=object, tupleize_cols=False)
                for part in zip(*lines, strict=True)
            ],
            names=["column", "statistic"],
        )
        headings = [*(self.shown.names.get(cluster, cluster) for cluster in self.clusters), "all"]
        table = pd.DataFrame(list(lines.values()), index, pd.Index(headings, name="cluster"))
        aside = list(dict.fromkeys(each.column for each in self.features if not each.clustered))
        note = (
            "The most telling columns come first, or a curve's points in order; annotations last."
        )
        return noted(table, sentences(note, self.scope), annotations=aside)

    def table(self) -> pd.DataFrame:
        portraits = [self.portrait(cluster) for cluster in self.clusters]
        table = Paragraphs(
            [
                {
                    "name": each.name,
                    "rows": each.rows,
                    "share": each.share,
                    "sentence": each.sentence,
                    "rule": each.rule.text if each.rule else "",
                    "precision": each.rule.precision if each.rule else np.nan,
                    "coverage": each.rule.coverage if each.rule else np.nan,
                    "markers": [trait.column for trait in each.traits],
                    "annotations": each.annotations,
                    "typical": list(each.typical),
                    "texts": list(each.texts),
                    "stability": each.stability,
                    "persists": list(each.persists),
                }
                for each in portraits
            ],
            pd.Index(self.clusters, name="cluster"),
        )
        if self.shown.analysis.dataset.texts is None:
            del table["texts"]
        if not self.shown.analysis.spec.segments:
            del table["stability"], table["persists"]
        return noted(table, scope) if (scope := self.scope) else table

    def portrait(self, cluster: int, discreet: bool = False) -> Portrait:
        """If `discreet`, it names no row and gives no figure of a handful of rows."""
        place, total = self.clusters.index(cluster), int(self._counts.sum())
        size = int(self._counts[cluster])
        about = cluster, self.shown.name(cluster), size, size / total
        lead = self._unclustered() if cluster == NOISE else ""
        if discreet and size < FEWEST_AVERAGED:
            sentence = lead or "Too few rows to describe without giving them away."
            return Portrait(*about, sentence, sentence)
        rule = self._rules.rule_for(self._labels == cluster) if self._rules else None
        if rule is not None and self.shown.analysis.dataset.source.sampled_from:
            rule = replace(rule, of_sample=True)
        traits = self._traits(cluster)
        annotations = self._telling(place, clustered=False, most=_ANNOTATED)
        dataset, typical = (
            self.shown.analysis.dataset,
            self._typical(place)[: _TYPICAL * (not discreet)],
        )
        return Portrait(
            *about,
            sentences(lead, self._sentence(traits)) if traits else self.summary(cluster),
            self.summary(cluster),
            traits,
            rule,
            _sentence(annotations) if annotations and self.shown.k > 1 else "",
            tuple(dataset.row_names(typical)),
            ()
            if dataset.texts is None
            else tuple(
                shorten(" ".join(text.split()), _TEXT) for text in dataset.texts.iloc[typical]
            ),
            *self._trust.get(cluster, (np.nan, ())),
        )

    def summary(self, cluster: int) -> str:
        """Its sentence without the figures."""
        traits = self._traits(cluster)
        told = self._sentence(traits, figures=False) if traits else ""
        if cluster == NOISE:
            return sentences(self._unclustered(), told)
        if self.shown.k == 1:
            return "All rows that could be used, as one group."
        if not any(each.clustered for each in self.features):
            return "There are no columns to describe it by."
        return told or "No column is much higher or lower here than in the other rows."

    def chart(self, cluster: int, most: int) -> list[Trait]:
        """Its strongest clustered features, in the order that all clusters share."""
        place = self.clusters.index(cluster)
        lines = [
            j
            for j, each in enumerate(self.features)
            if each.clustered
            and not (each.level == 0 and len(each.words) == 2)
            and not (each.is_term and self._effects[j, place] <= 0)
            and (
                each.level is None or self._centres[j][1][-1] * len(self._labels) >= FEWEST_AVERAGED
            )
            and not np.isnan(self._centres[j][0][place])
        ]
        strongest = [j for j in self._by_strength(place) if j in lines]
        if times := {j: t for j in lines if (t := self.features[j].time) is not None}:
            stretches = {int(times[j] * most): j for j in reversed(strongest)}
            return [self._trait(stretches[each], place) for each in sorted(stretches)]
        return [self._trait(j, place) for j in sorted(strongest[:most])]

    def _sentence(self, traits: tuple[Trait, ...], figures: bool = True) -> str:
        if not self._by_terms:
            return _sentence(traits, figures)
        return f"Top terms: {listed(str(trait) if figures else trait.brief for trait in traits)}."

    def _summarised(self, feature: Feature) -> tuple[np.ndarray, np.ndarray]:
        if self._census is not None and (own := self._census.tallies.get(feature.column)):
            tallies = [*(own[cluster] for cluster in self.clusters), Tally.merged(own)]
            groups = [each.values for each in tallies]
            means = np.array([each.mean(feature.level) for each in tallies])
        else:
            values = feature.values()
            groups = [*(values.take(rows) for rows in self._members), values]
            if np.isnan(values).any():
                groups = [x[~np.isnan(x)] for x in groups]
            means = np.array([x.mean() if len(x) else np.nan for x in groups])
        if feature.level is not None:
            return means, means
        if feature.cycle is not None:
            medians = np.array([feature.cycle.median(x) if len(x) else np.nan for x in groups])
            return medians, medians
        # The median of answers is an answer.
        return np.array([_median(x, lower=bool(feature.words)) for x in groups]), means

    def _trait(self, j: int, place: int) -> Trait:
        feature, effect, (medians, means) = (
            self.features[j],
            self._effects[j, place],
            self._centres[j],
        )
        name, side = feature.name, "high" if effect > 0 else "low"
        side += " at" * (feature.time is not None)
        if feature.level is not None:
            label = name if feature.is_term else f"{name} is {feature.word(feature.level)}"
            shares = percent(means[place]), percent(means[-1])
            return Trait(str(feature.column), label, effect, "", *shares, label)
        if feature.cycle is not None:  # which has no high or low, and often no middle of all rows
            at = feature.word(medians[place])
            return Trait(str(feature.column), name, 0, "median", at, "", f"{name} around {at}")
        tied = medians[place] == medians[-1] and not feature.words and abs(effect) >= _TELLING
        statistic, values = ("mean", means) if tied else ("median", medians)
        written = [feature.word(value) for value in values[[place, -1]]]
        if written[0] == written[1] and values[place] != values[-1]:
            written = [f"{value:,.10g}" for value in values[[place, -1]]]
        return Trait(
            str(feature.column), name, effect, statistic, written[0], written[1], f"{side} {name}"
        )

    def _traits(self, cluster: int) -> tuple[Trait, ...]:
        if cluster not in self._told:
            whole = self.shown.k == 1 and cluster != NOISE
            place = self.clusters.index(cluster)
            most = _TERMS if self._by_terms else _TRAITS
            self._told[cluster] = () if whole else self._telling(place, True, most)
        return self._told[cluster]

    def _by_strength(self, place: int) -> list[int]:
        effects = self._effects[:, place]
        # Among very many columns, it is those that a cluster has that mark it.
        dataset = self.shown.analysis.dataset
        wide = dataset.markers is not None or len(dataset.columns) > len(self.features)
        wide &= dataset.recipe is not None and dataset.recipe.curves is None
        strengths = np.abs(effects).round(9)
        for j, each in enumerate(self.features):
            if each.time is not None:  # ranks tie along a whole stretch, but its peak stands out
                medians = self._centres[j][0]
                strengths[j] *= np.nan_to_num(abs(medians[place] - medians[-1]))
        return np.lexsort((-strengths, wide & (effects < 0))).tolist()

    def _telling(self, place: int, clustered: bool, most: int) -> tuple[Trait, ...]:
        chosen: list[int] = []
        for j in self._by_strength(place):
            if self.features[j].clustered == clustered and self._tells(j, place):
                if not any(self._echoes(j, other) for other in chosen):
                    chosen.append(j)
                if len(chosen) == most:
                    break
        return tuple(self._trait(j, place) for j in chosen)

    def _tells(self, j: int, place: int) -> bool:
        feature, effect, (medians, means) = (
            self.features[j],
            self._effects[j, place],
            self._centres[j],
        )
        if feature.cycle is not None:
            return bool(effect >= _TELLING)
        if feature.is_term:  # any one word is in few of a topic's texts
            return bool(effect >= max(_TELLING_TERM, _TERM_Z * self._errors[j, place]))
        least = (
            _TELLING
            if feature.clustered
            else max(_TELLING, _BEYOND_CHANCE * self._errors[j, place])
        )
        tied = medians[place] == medians[-1] and not feature.words
        values = means if tied else medians
        # That a cluster lacks a category says less than which one it has.
        lacks = feature.level is not None and effect < 0
        if feature.level is not None and not feature.clustered:
            lacks |= means[place] * len(self._members[place]) < FEWEST_AVERAGED
        return bool(
            abs(effect) >= least and (values[place] - values[-1]) * effect > 0 and not lacks
        )

    def _echoes(self, first: int, second: int) -> bool:
        if self.features[first].column == self.features[second].column:
            return True
        early, late = self.features[first].time, self.features[second].time
        if early is not None and late is not None:
            return abs(early - late) < _SAME_STRETCH
        return bool(abs(self._within[first] @ self._within[second]) > _ECHO)

    @cached_property
    def _within(self) -> np.ndarray:
        """Ranks about each cluster's mean, at length 1: any two markers agree across clusters."""
        ranks = pd.DataFrame(self._ranks.T)
        offsets = ranks - ranks.groupby(self._labels[self._rows]).transform("mean")
        within = offsets.fillna(0).to_numpy().T
        return within / np.linalg.norm(within, axis=1, keepdims=True).clip(1e-9)

    @cached_property
    def _rules(self) -> Rules | None:
        clustered = [each for each in self.features if each.clustered]
        return Rules(clustered, self._rows) if clustered and len(self.clusters) > 1 else None

    def _unclustered(self) -> str:
        outliers = (self._census or self.shown).outliers
        unusable = int(self._counts[-1]) - outliers
        parts = [
            f"{counted(outliers, 'row')} far from all clusters" * bool(outliers),
            f"{counted(unusable, 'row')} without usable values" * bool(unusable),
        ]
        return f"{listed(filter(None, parts))}."

    def _typical(self, place: int) -> np.ndarray:
        analysis, cluster = self.shown.analysis, self.clusters[place]
        rows = self._members[place][:_TYPICAL]
        if cluster != NOISE:
            own = np.flatnonzero(self.shown.labels == cluster)
            (found,) = examples_of(analysis.space.X[own], 0 * own, 0 * own, _TYPICAL)
            rows = analysis.table_rows[own[found.typical]]
        return rows

    @cached_property
    def _trust(self) -> dict[int, tuple[float, tuple[int, ...]]]:
        shown = self.shown
        where = shown.analysis, shown.k, shown.algorithm
        if not self._resampled or shown.k < 2:
            return {}
        same = persistence(*where).drop(columns=shown.k, errors="ignore") >= STABLE
        stable = np.full(shown.k, np.nan)
        with suppress(NotApplicable):
            table = jaccard(*where)
            stable = (
                table["jaccard"]
                .where((table["jaccard"] >= STABLE) | np.array(table.attrs["found"]))
                .to_numpy()
            )
        return {c: (stable[c], tuple(same.columns[same.loc[c]].tolist())) for c in range(shown.k)}


def _median(values: np.ndarray, lower: bool) -> float:
    """NumPy's own selects several places at once, which it does without vector instructions."""
    if not len(values):
        return np.nan
    middle = (len(values) - 1) // 2
    values = np.partition(values, middle)
    high = values[middle] if lower or len(values) % 2 else values[middle + 1 :].min()
    return high - (high - values[middle]) / 2


def _cliffs_deltas(
    ranks: np.ndarray, labels: np.ndarray, clusters: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    """(features, clusters): P(a row inside is higher) - P(one outside is), and its null error.

    For a category this is the difference between its shares inside and outside.
    """
    inside, known = (labels[:, None] == clusters).astype(float), ~np.isnan(ranks)
    n, counts = known.sum(axis=1, keepdims=True), known @ inside
    centred = np.where(known, ranks - (n + 1) / 2, 0.0)
    pairs = (counts * (n - counts)).clip(1)
    variance = np.sum(centred**2, axis=1, keepdims=True) / (n * (n - 1)).clip(1)
    return 2 * (centred @ inside) / pairs, 2 * np.sqrt(variance / pairs)


def _nearness(
    cycle: Cycle, values: np.ndarray, labels: np.ndarray, clusters: list[int]
) -> list[float]:
    """For each cluster, Cliff's delta of how near the rows are to its own median."""
    found = []
    for cluster in clusters:
        own = values[(labels == cluster) & ~np.isnan(values)]
        near = -np.abs(cycle.offsets(values, cycle.median(own) if len(own) else 0))
        ranks = pd.Series(near).rank().to_numpy()[None]
        found.append(max(0.0, _cliffs_deltas(ranks, labels, [cluster])[0].item()))
    return found


def _sentence(traits: tuple[Trait, ...], figures: bool = True) -> str:
    text = listed(str(trait) if figures else trait.mostly for trait in traits)
    # A column's name is the user's text, and keeps its case.
    return f"{text[0].upper() if traits[0].statistic and traits[0].overall else text[0]}{text[1:]}."
