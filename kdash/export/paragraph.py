"""What was done, in words fit for the methods section of a paper."""

from collections.abc import Iterator

import pandas as pd

from kdash import __version__
from kdash.algorithms.annotation_cut import NO_EVIDENCE
from kdash.algorithms.branches import BRANCH_CUTS, BY_ANNOTATION, linkage_under
from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.segmentation import least_share
from kdash.core.algorithm import ALGORITHMS
from kdash.core.options import ColumnOptions, ReadingOptions
from kdash.core.registry import CRITERIA
from kdash.core.text import counted, listed, named, sentences, without_cells
from kdash.engine.analysis import Analysis
from kdash.engine.partition import Partition
from kdash.evidence.resampling import STABLE
from kdash.verdict.limits import MOST_SET_ASIDE
from kdash.verdict.records import ENSEMBLE, LATENT, SEGMENTS, VALLEYS
from kdash.verdict.segments import wanted_ks

_SCALED = {
    "none": "without scaling",
    "zscore": "each standardised to unit variance",
    "range": "each scaled to its range",
    "robust": "each scaled by its interquartile range",
    "rank": "each standardised after moving it towards its ranks in proportion to its skewness",
}
_MERGING = (
    "It cuts the rows into pieces by k-means and by chains of neighbours (on small tables also by "
    "Ward's method and Leiden, and in few dimensions by mixtures), merges the pieces "
    "until a dip in density separates every two clusters, and keeps the best supported such "
    "partition. It splits a cluster further if Gaussian components chosen by BIC fit it better "
    "than one unimodal density."
)
_ENSEMBLE = (
    "It partitions several representations of the rows by k-means, Ward's method, Leiden and "
    "Gaussian mixtures, and keeps at each k the partition that the others echo best."
)
_WEIGHING = (
    "The candidates were ranked by a fixed log-linear model of their agreement with the other "
    "methods, the contact between their clusters and any valleys. One that valleys did not support "
    "had to stand out from null tables with the same margins and rank correlations."
)
# These are told in sentences of their own, or concern only how a file was read.
_TOLD = {*ReadingOptions.__annotations__, *ColumnOptions.__annotations__}
_TOLD |= {"algorithms", "criteria", "scale", "seed", "k_min", "k_max", "min_size", "k", "segments"}


def methods_paragraph(shown: Partition) -> str:
    """Plain text, which may hold users' column names but no cell."""
    analysis = shown.analysis
    notes = " ".join(without_cells(analysis.notes))
    return sentences(
        _data(analysis),
        _factors(analysis),
        analysis.dataset.caveat,
        _strategy(analysis),
        *_limits(analysis),
        *_criteria(analysis),
        _settings(analysis),
        *_outcome(shown),
        notes and f"The program recorded these steps: “{notes}”",
    )


def _data(analysis: Analysis) -> str:
    dataset, spec = analysis.dataset, analysis.spec
    what = f"on {counted(len(dataset.columns), 'variable')} ({named(dataset.columns)})"
    how = f"{what}, {_SCALED[dataset.scale]}" if dataset.recipe else "from their dissimilarities"
    rows = dataset.size if dataset.source.sampled_from else counted(dataset.space.n, "row")
    return (
        f"We clustered {rows} {how}, with kdash {__version__} "
        f"(seed {spec.seed}), for k from {spec.k_min} to {analysis.k_max}."
    )


def _factors(analysis: Analysis) -> str:
    if (options := analysis.dataset.options).transform != "factor":
        return ""
    return sentences(
        "The variables were first replaced by regression scores (Thomson, 1951) from a "
        "maximum-likelihood factor analysis (Jöreskog, 1967).",
        "The number of factors came from parallel analysis (Horn, 1965), within Ledermann's "
        "bound." * (options.components is None),
    )


def _strategy(analysis: Analysis) -> str:
    verdict, spec = analysis.verdict, analysis.spec
    merging = _cited(analysis, VALLEYS)
    if verdict.strategy == "segments":
        return _segments(analysis)
    if verdict.strategy == "criteria":
        names = [name for name in spec.criteria or () if name in CRITERIA]
        by_data = [n for n in names if CRITERIA[n].judges_by not in ("truth", "user")]
        voters = by_data or [n for n in names if CRITERIA[n].judges_by != "truth"] or names
        if verdict.structure == "undecided":
            return "No criterion picked a number of clusters, so the most stable split is reported."
        if len(voters) == 1:
            return f"The number of clusters is the pick of {CRITERIA[voters[0]].label}."
        return (
            f"The number of clusters is the one picked most often among {len(voters)} criteria "
            f"({listed(CRITERIA[name].label for name in voters)}), with one vote for each family "
            "of criteria; it is 1 if most of those that can answer 1 did so."
        )
    if not verdict.tested:
        return "No test for clusters was run, as the rows are too few or too plain to need one."
    if verdict.strategy == "latent_class":
        return f"The number of clusters is that of the lowest BIC for {_cited(analysis, LATENT)}."
    if verdict.strategy == "own_k":
        name = verdict.answer.algorithm
        tree = analysis.label(linkage_under(name, analysis.space))
        cut = f" on a tree ({tree})" if name in BRANCH_CUTS else ""
        return sentences(
            f"The clusters and their number come from {_cited(analysis, name)}{cut}.",
            NO_EVIDENCE * (name == BY_ANNOTATION),
        )
    if verdict.strategy == "weighing":
        told = {VALLEYS: _MERGING, ENSEMBLE: _ENSEMBLE}
        sources = (
            f"Candidates came from {_cited(analysis, n)}. {told[n]}"
            for n in told
            if n in analysis.fits
        )
        return sentences(*sources, _WEIGHING)
    if verdict.strategy == "valley_merge":
        return f"The clusters and their number come from {merging}. {_MERGING}"
    algorithms = listed(_cited(analysis, each.name) for each in spec.algorithms or ())
    return (
        f"The partitions of {algorithms} at each k were tested as they are for a dip in density "
        f"between every two clusters{_source(ALGORITHMS[VALLEYS].cite)}, and the best "
        "supported one that passed was kept."
    )


def _segments(analysis: Analysis) -> str:
    spec, own = analysis.spec, analysis.verdict.unasked or analysis.verdict
    ks, share = wanted_ks(spec), least_share(spec.min_size, analysis.dataset.space.n)
    count = f"{ks[0]} to {ks[-1]}" if len(ks) > 1 else ks[0]
    lead = f"We sought {count} segments of at least {100 * share:.2g}% of the rows each."
    if own.segment_kind == "natural":
        return (
            f"{lead} The default search for clusters found such groups, by "
            f"{_cited(analysis, own.answer.algorithm)}; outliers and smaller groups joined the "
            "nearest."
        )
    return sentences(
        f"{lead} The default search for clusters found none that served, so the segments are those "
        "of k-means with a least size.",
        "Their number is that whose weakest segment had the highest mean Jaccard index in "
        f"{spec.resamples} bootstrap samples (Hennig, 2007), preferring splits with no segment "
        f"over {C.largest_segment:.0%}." * (len(ks) > 1),
        f"Segments count as reproducible (Dolnicar & Leisch, 2010) if each has a bootstrap Jaccard "
        f"index of {STABLE} or more, and separate halves of the rows agree to an adjusted Rand of "
        f"{C.reproduced_rand}; otherwise as constructed.",
    )


def _limits(analysis: Analysis) -> Iterator[str]:
    verdict, size = analysis.verdict, analysis.spec.min_size
    if verdict.unasked is not None:
        yield f"We asked for k = {verdict.answer.k} in place of its {verdict.unasked.answer.k}."
    if verdict.strategy == "segments":
        return
    least = size and (f"{size:g} rows" if size >= 1 else f"{size:.1%} of the rows")
    if size and verdict.strategy not in ("criteria", "valley_test"):
        yield (
            f"Clusters of under {least} were set apart as outliers if together they held at "
            f"most {MOST_SET_ASIDE:.0%} of the rows, and otherwise joined to the nearest cluster."
        )
    elif size:
        yield f"Partitions with a cluster of under {least} were passed over."
    if analysis.dataset.options.annotation is not None and verdict.strategy != "own_k":
        yield "An alternative was preferred if it agreed clearly better with a given annotation."
    if verdict.k_seen:
        yield f"It found {verdict.k_seen} clusters, which the range of k did not allow."


def _criteria(analysis: Analysis) -> Iterator[str]:
    deciding = analysis.spec.criteria or ()
    for algorithm in dict.fromkeys(score.algorithm for score in analysis.scores):
        scores = [s for s in analysis.scores if s.algorithm == algorithm and s.pick.k is not None]
        for lead, decides in (("On", True), ("For comparison only, on", False)):
            picks = [
                f"{criterion.label}{_source(criterion.cite)} gave k = {score.pick.k}"
                for score, criterion in ((s, CRITERIA[s.criterion]) for s in scores)
                if (criterion.name in deciding) == decides
            ]
            if picks:
                yield f"{lead} {_cited(analysis, algorithm)}: {'; '.join(picks)}."
    if analysis.known_score("gap") is not None:
        yield f"The gap statistic used {analysis.study.references} reference data sets."


def _settings(analysis: Analysis) -> str:
    """Rows and centres are data, so it is only said that they were given."""
    changed = [
        f"{name} = {value}" if pd.api.types.is_scalar(value) else f"{name} was given"
        for name, value in analysis.options.items()
        if name not in _TOLD
    ]
    return f"These settings differed from the defaults: {'; '.join(changed)}." if changed else ""


def _outcome(shown: Partition) -> Iterator[str]:
    analysis, verdict = shown.analysis, shown.analysis.verdict
    yield f"The verdict was “{verdict.headline.lower()}”, with {verdict.confidence} confidence."
    if shown.k == 1:
        return
    algorithm = shown.algorithm or (shown.answer or verdict.answer).algorithm
    algorithm = algorithm if shown.centres is None else SEGMENTS
    lead = "We report" if shown.is_verdict else "We chose instead to report"
    sizes = listed(f"{size:,}" for size in shown.counts[:-1])
    sizes += " sampled" * bool(analysis.dataset.source.sampled_from and shown.census is None)
    yield f"{lead} {shown.k} {shown.noun}s from {analysis.label(algorithm)}, of {sizes} rows."
    own_choice = shown.is_verdict and verdict.answer.kind in ("distinct", "overlapping")
    if algorithm == VALLEYS and (verdict.k_seen or not own_choice):
        yield (
            "At any k but the one that it settles on, it gives a runner-up if it has one, and "
            "otherwise joins its clusters by average linkage or splits them by k-means."
        )
    if outliers := (shown.census or shown).outliers:
        yield f"We set {counted(outliers, 'row')} apart as outlying."


def _cited(analysis: Analysis, name: str) -> str:
    algorithm = analysis.algorithms.get(name)
    return analysis.label(name) + _source(algorithm.cite if algorithm else "")


def _source(cite: str) -> str:
    """A citation such as "Ward (1963)" in the form for running text."""
    return cite and f" ({cite.replace(' (', ', ').replace(')', '')})"
