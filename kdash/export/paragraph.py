"""What was done, in words fit for the methods section of a paper."""

import numpy as np

from kdash import __version__
from kdash.core.records import NOISE
from kdash.core.registry import CRITERIA
from kdash.data.wording import counted, listed, named, without_cells
from kdash.engine.on_demand import algorithm_label, known_algorithms
from kdash.engine.result import Result
from kdash.export.choice import Choice

_SCALED = {
    "none": "without scaling",
    "zscore": "each standardised to unit variance",
    "range": "each scaled to its range",
    "robust": "each scaled by its interquartile range",
}
_VERDICT = (
    "Pieces from k-means, Ward and single linkage (in few dimensions also from mixtures and "
    "spectral clustering) were joined until a dip in density parted every two clusters, in the "
    "manner of Magland & Barnett (2015), and the best supported such partition was kept. A cluster "
    "was split further if normal components chosen by BIC fitted it better than one unimodal "
    "density."
)


def methods_paragraph(choice: Choice) -> str:
    """Plain text, which may hold users' column names but no cell."""
    result = choice.result
    sentences = [
        _data(result),
        *filter(None, [result.dataset.caveat]),
        *_criteria(result),
        *_outcome(choice),
    ]
    if notes := without_cells(result.notes):
        sentences.append(f"The program recorded these steps: “{' '.join(notes)}”")
    return " ".join(sentences)


def _data(result: Result) -> str:
    dataset = result.dataset
    scaled = _SCALED.get(dataset.scale, "rescaled")
    return (
        f"We clustered {counted(dataset.space.n, 'row')} on "
        f"{counted(len(result.columns), 'variable')} ({named(result.columns)}), {scaled}, "
        f"with kdash {__version__} (seed {result.spec.seed}), for k from {result.spec.k_min} to "
        f"{result.k_max}."
    )


def _criteria(result: Result) -> list[str]:
    sentences = []
    for algorithm in dict.fromkeys(score.algorithm for score in result.scores):
        picks = [
            f"{criterion.label}{_source(criterion.cite)} gave k = {score.pick.k}"
            for score, criterion in ((s, CRITERIA[s.criterion]) for s in result.scores)
            if score.algorithm == algorithm and score.pick.k is not None
        ]
        if picks:
            sentences.append(f"On {_cited(result, algorithm)}: {'; '.join(picks)}.")
    if result.score("gap") is not None:
        sentences.append(f"The gap statistic used {result.spec.references} reference data sets.")
    return sentences


def _outcome(choice: Choice) -> list[str]:
    result = choice.result
    basis = "The number of clusters rests on these criteria." if result.spec.criteria else _VERDICT
    headline = result.verdict.headline.lower()
    sentences = [basis, f"The verdict was {headline}, with {result.confidence} confidence."]
    if choice.k == 1:
        return sentences
    algorithm = choice.algorithm or (choice.answer and choice.answer.algorithm)
    by = f" found by {_cited(result, algorithm)}" if algorithm else ""
    lead = "We report these" if choice.is_verdict else "We chose instead to report"
    labels = result.on_table(choice.labels, NOISE)
    sizes = listed(f"{size:,}" for size in np.bincount(labels[labels != NOISE]))
    sentences.append(f"{lead} {choice.k} clusters{by}, of {sizes} rows.")
    if outliers := int(np.sum(labels[result.dataset.rows] == NOISE)):
        sentences.append(f"We set {counted(outliers, 'row')} apart as outlying.")
    return sentences


def _cited(result: Result, name: str) -> str:
    algorithm = known_algorithms(result).get(name)
    return algorithm_label(result, name) + _source(algorithm.cite if algorithm else "")


def _source(cite: str) -> str:
    """A citation such as "Ward (1963)" in the form for running text."""
    return cite and f" ({cite.replace(' (', ', ').replace(')', '')})"
