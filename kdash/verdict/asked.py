"""A finished verdict at the k that the user asks for, judged as it is."""

from dataclasses import replace

from kdash.algorithms.valley.membership import confidence_in
from kdash.core.labels import count_clusters
from kdash.core.records import Fit
from kdash.core.study import Study
from kdash.core.text import sentences
from kdash.errors import DataError
from kdash.verdict import wording
from kdash.verdict.boundaries import structure_in
from kdash.verdict.limits import MAX_ALTERNATIVES, filled_up, large_enough
from kdash.verdict.records import SEGMENTS, Answer, Confidence, Structure, Verdict
from kdash.verdict.segments import at_segments


def at_k(verdict: Verdict, study: Study, fits: dict[str, Fit], k: int) -> Verdict:
    """`verdict` is kdash's own at another k, and becomes the first alternative."""
    own = verdict.answer
    if k not in verdict.partitions:
        swept = ", ".join(map(str, sorted(verdict.partitions)))
        raise DataError(f"There is no partition at k = {k}, only at {swept}.")
    others = own, *(each for each in verdict.alternatives if each.k != k)
    asked = replace(
        verdict,
        alternatives=others[:MAX_ALTERNATIVES],
        unasked=verdict,
        at_least=False,
        notes=(),
        dissent="",
    )
    if verdict.segment_kind is not None:
        return at_segments(asked, study, fits[SEGMENTS], k)

    offered = verdict.answer_at(k)
    answer = offered or Answer(k, verdict.partitions[k], own.algorithm, "", "convenience")
    answer = _large_enough(answer, study)
    structure: Structure = "none"
    if 1 not in (k, own.k):
        seed = study.spec.seed
        structure = study.tasks.call("Valleys", structure_in, study.space, answer.labels, seed)
        # Clusters that are joined from distinct ones are distinct, wherever those showed.
        structure = "distinct" if k < own.k and verdict.structure == "distinct" else structure
    confidence: Confidence = "low"
    if answer.kind == "nested" and verdict.confidence != "low":
        confidence = "medium"
    reason = sentences(
        f"You asked for {k}. Left to itself, kdash says: {verdict.headline.lower()}.",
        answer.reason,
        wording.GAPS[structure] * (k > 1),
    )
    certainty = study.tasks.call("Membership", confidence_in, study.space, answer.labels)
    return replace(
        asked,
        answer=replace(answer, reason=reason),
        structure=structure,
        headline=wording.as_asked(structure, k),
        confidence=confidence,
        row_confidence=certainty,
        partitions={**verdict.partitions, k: answer.labels},
        uninformative=(),
    )


def _large_enough(answer: Answer, study: Study) -> Answer:
    if (size := study.min_size) is None or large_enough(answer.labels, size):
        return answer
    if (answer.labels >= 0).sum() < count_clusters(answer.labels) * size:
        raise DataError(f"There are too few usable rows for {answer.k} clusters. Lower min_size.")
    labels = filled_up(answer.labels, study.space.X, size)
    return replace(answer, labels=labels, reason=sentences(answer.reason, wording.FILLED_UP))
