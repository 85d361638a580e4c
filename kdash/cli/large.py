"""Where the commands treat a table in pieces otherwise: it is written while it is labelled.

So the functions also give the path of the labels, if those are still to be written.
"""

from contextlib import nullcontext
from pathlib import Path

from kdash.assignment.classifier import Batch, Classifier
from kdash.cli.interrupts import orderly_interrupt
from kdash.core.study import Spec
from kdash.data import DataOptions, Dataset, prepare
from kdash.data.export import labels_format
from kdash.data.preparation.long_tables import LongTable
from kdash.data.writers import check_target
from kdash.engine.run import run
from kdash.engine.runner import Runner
from kdash.errors import DataError
from kdash.large.analysis import drawn, with_census
from kdash.large.labelling import assigned
from kdash.large.output import check_folder, is_parquet
from kdash.large.table import is_large, opened
from kdash.result import LargeResult, Result


def check_labels(labels: Path, others: list[Path], file: Path, *inputs: Path | None) -> Path:
    if not (is_parquet(labels) and is_large(file)):
        target = check_target(labels, file, *inputs)
        labels_format(labels)
        return target.resolve()
    target = check_folder(labels, file, *inputs)
    if any(target in other.parents for other in others):
        raise DataError(f"No other output can go into {str(labels)!r}, which is replaced.")
    return target


def analysed(
    file: Path,
    options: DataOptions,
    spec: Spec,
    runner: Runner,
    names: list[str],
    labels: Path | None,
) -> tuple[Result, Path | None]:
    def found(dataset: Dataset, spec: Spec) -> Result:
        result = Result(run(dataset, spec, runner))
        return result.rename(names) if names else result

    if not is_large(file):
        return found(prepare(file, options), spec), labels
    table = opened(file, runner)
    if labels is not None and not table.is_small:
        check_folder(labels, file)
    table, dataset, spec = drawn(table, options, spec, runner)
    own = found(dataset, spec)._answer
    if table.is_small:
        return LargeResult(own, table), labels
    with orderly_interrupt() if labels else nullcontext():
        return LargeResult(with_census(own, table, runner, labels), table), None


def assigned_rows(
    classifier: Classifier, file: Path, options: DataOptions, runner: Runner, labels: Path | None
) -> tuple[Batch, Path | None]:
    if not is_large(file):
        return classifier.assign(file, options), labels
    table = opened(file, runner)
    rowwise = not isinstance(classifier.intake.recipe.form, LongTable)
    if table.is_small and not (rowwise and labels is not None and is_parquet(labels)):
        return classifier.assign(table.whole(runner).source(options), options), labels
    with orderly_interrupt() if labels else nullcontext():
        return assigned(classifier, table, options, runner, labels), None
