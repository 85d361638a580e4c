"""The commands. Those that analyse a table also take the flags of `options`."""

import inspect
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kdash import __version__
from kdash.cli.interrupts import orderly_interrupt
from kdash.cli.serving import serve, teach
from kdash.cli.terminal import plain, progress_bar, show
from kdash.errors import DataError

if TYPE_CHECKING:
    from kdash.core.study import Spec
    from kdash.data import DataOptions
    from kdash.engine.runner import Runner
    from kdash.result import Result

_FILE_HELP = (
    "CSV or other text, Excel, ODS, Parquet, .npy, .npz, .h5ad, .gct, SPSS, Stata or SAS; or a "
    "folder of Parquet files, of any size."
)
File = Annotated[Path, typer.Argument(metavar="FILE", help=_FILE_HELP, readable=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print the answer as JSON.")]
Labels = Annotated[
    Path | None,
    typer.Option(
        metavar="OUT",
        help="Write the table with each row's cluster: .csv, .xlsx, .parquet or .h5ad.",
    ),
]
Report = Annotated[Path | None, typer.Option(metavar="OUT.html", help="Write a report.")]
Save = Annotated[
    Path | None,
    typer.Option(metavar="MODEL", help="Write a model for `kdash assign`. It holds no row."),
]
Names = Annotated[
    list[str] | None, typer.Option(metavar="A,B", help="A name for each cluster, in order.")
]
_ALL_ZERO = (
    "There are no clusters, so the labels written are all 0. For labels that you can use, run "
    "`kdash segment`, or add --k with a number."
)


def application(asked: str) -> typer.Typer:
    """Only the command `asked` for gets the shared flags, since listing them loads the engine."""
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(epilog="Try `kdash serve` for the examples, or `kdash choose your.csv`.")(_kdash)
    for command in (choose, segment, assign, validate, serve, report):
        app.command()(_with_flags(command, command.__name__ == asked))
    app.command()(_with_flags(teach, False))
    app.command()(methods)
    return app


def _with_flags(command: Callable[..., None], shared: bool) -> Callable[..., None]:
    @wraps(command)
    def extended(**given: object) -> None:
        command(**given)

    declared = inspect.signature(command).parameters.values()
    own = [each for each in declared if each.kind is each.POSITIONAL_OR_KEYWORD]
    if shared:
        from kdash.cli.options import parameters

        own += parameters(command.__name__)
    extended.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
    return extended


def _show_version(asked: bool) -> None:
    if asked:
        print(f"kdash {__version__}")
        raise typer.Exit


def _kdash(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """How many clusters are in my data, and can I trust them?"""


def choose(
    file: File,
    as_json: AsJson = False,
    labels: Labels = None,
    report: Report = None,
    save: Save = None,
    names: Names = None,
    **flags: Any,
) -> None:
    """Say how many clusters a table has, who is in them, and why."""
    from kdash.cli.answer import as_document, await_criteria, show_answer

    written = {"Labels": labels, "Report": report, "Model": save}
    _check_targets(labels, [report, save], file, flags.get("solutions"))
    (result, unwritten), changes = _analysed(file, names, flags, labels), list[str]()
    if as_json or report is not None:
        await_criteria(result)
    with orderly_interrupt():
        if save is not None:  # first, as only this can be refused
            result.save(save, data=False)
        if unwritten is not None:
            result._write_labels(unwritten, changes.append)
        if report is not None:
            result.report(report)
    if labels is not None and result._answer.verdict.found_none:
        changes.append(_ALL_ZERO)
        show(plain(f"kdash: {_ALL_ZERO}", "bold"), stderr=True)
    if as_json:
        print(json.dumps(as_document(result, changes), indent=2))
    else:
        show_answer(result, {what: path for what, path in written.items() if path}, changes)


def segment(
    file: File,
    k: Annotated[
        str, typer.Option("--k", metavar="3-6", help="The number of segments, or a range.")
    ] = "3-6",
    as_json: AsJson = False,
    labels: Labels = None,
    report: Report = None,
    save: Save = None,
    names: Names = None,
    **flags: Any,
) -> None:
    """Make usable segments, whether or not the table has clusters."""
    from kdash.engine.options import segment_keywords

    if not (found := re.fullmatch(r"(\d{1,9})(?:[-–,:](\d{1,9}))?", k.strip())):
        raise DataError(f"--k takes a number or a range, such as 4 or 3-6, not {k!r}.")
    wanted = tuple(map(int, found.groups())) if found[2] else int(found[1])
    choose(file, as_json, labels, report, save, names, **flags, **segment_keywords(wanted))


def assign(
    model: Annotated[
        Path, typer.Argument(metavar="MODEL", help="A saved model or result.", readable=False)
    ],
    file: File,
    labels: Labels = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Label new rows with saved clusters, and say if they have drifted."""
    from kdash.api import load
    from kdash.cli.batches import batch_document, show_batch
    from kdash.cli.large import assigned_rows
    from kdash.data.export import write_labels
    from kdash.model import Model

    _check_targets(labels, [], file, model)
    with _running(file, flags) as (options, _, runner):
        saved = load(model)
        classifier = (saved if isinstance(saved, Model) else saved._model)._classifier
        batch, unwritten = assigned_rows(classifier, file, options, runner, labels)
    changes = list(batch.source.notes)
    if unwritten is not None:
        columns = batch.table["cluster"], batch.table["confidence"]
        with orderly_interrupt():
            write_labels(batch.source, *columns, unwritten, changes.append, classifier.label_names)
    if as_json:
        print(json.dumps(batch_document(batch, changes), indent=2))
    else:
        show_batch(batch, labels, changes)


def validate(
    file: File,
    solutions: Annotated[
        Path | None,
        typer.Option(metavar="LABELS", help="A table with a column for each set of labels."),
    ] = None,
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this column, of LABELS or of FILE.")
    ] = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Say which of your clusters hold, which are one, and which should be split."""
    from kdash.algorithms.ready import labellings
    from kdash.cli.batches import show_validation, validation_document
    from kdash.data import prepare, read
    from kdash.data.preparation.prepare import without_labels
    from kdash.data.preparation.roles import column_named
    from kdash.diagnostics.validation import validation
    from kdash.engine.run import run
    from kdash.large.analysis import in_memory

    if solutions is None and column is None:
        raise DataError("Give the labels: --solutions LABELS, or --column NAME if FILE has them.")
    with _running(file, flags) as (options, spec, runner):
        refusal = "Give the labels as one of its columns, with --column." * (solutions is not None)
        dataset = prepare(in_memory(file, options, spec, runner, refusal), options)
        if solutions is None:
            given = {str(column): dataset.table[column_named(column, dataset.table)]}
        else:
            given = labellings(read(solutions).table, dataset, column)
        own = run(without_labels(dataset, list(given.values())), spec, runner)
        found = {name: validation(own, labels) for name, labels in given.items()}
    if as_json:
        documents = [validation_document(name, each) for name, each in found.items()]
        print(json.dumps({"solutions": documents}, indent=2))
    else:
        for name, each in found.items():
            show_validation(name, each)


def report(
    file: File,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT.html", help="The file to write.")
    ],
    rows: Annotated[
        bool, typer.Option("--rows", help="Include the table's rows, which a report leaves out.")
    ] = False,
    names: Names = None,
    **flags: Any,
) -> None:
    """Write the answer and its evidence as one HTML file."""
    from kdash.cli.answer import await_criteria
    from kdash.core.text import sentences
    from kdash.data.writers import check_target
    from kdash.engine.analysis import analysis_of

    target = check_target(output, file, flags["solutions"])
    result = _analysed(file, names, flags)[0]
    await_criteria(result)
    with orderly_interrupt():
        result.report(target, rows=rows)
    answer = f"{analysis_of(result).verdict.headline}, {result.confidence} confidence."
    show(plain(sentences(answer, result.dataset.caveat, f"Wrote {output}.")))


def methods(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Explain this one.")] = None,
) -> None:
    """List the algorithms and criteria, or explain one."""
    from kdash.cli.answer import explain, list_methods

    if name is None:
        list_methods()
    else:
        explain(name)


def _check_targets(
    labels: Path | None, others: list[Path | None], file: Path, *inputs: Path | None
) -> None:
    """Before any work is done."""
    from kdash.cli.large import check_labels
    from kdash.data.writers import check_target

    checked = [check_target(path, file, *inputs).resolve() for path in others if path is not None]
    if labels is not None:
        checked.append(check_labels(labels, checked, file, *inputs))
    if len(set(checked)) < len(checked):
        raise DataError("Each output needs a file of its own.")


@contextmanager
def _running(file: Path, flags: dict[str, Any]) -> Iterator[tuple[DataOptions, Spec, Runner]]:
    from kdash.cli.options import keywords
    from kdash.engine.options import split_options
    from kdash.engine.runner import Runner

    with progress_bar(f"Reading {file.name}") as follow, keywords(flags) as options:
        data_options, spec, run_options = split_options(options)
        yield data_options, spec, Runner(**run_options, on_progress=follow)


def _analysed(
    file: Path, names: list[str] | None, flags: dict[str, Any], labels: Path | None = None
) -> tuple[Result, Path | None]:
    """With the path of the labels, if they are still to be written."""
    from kdash.cli.large import analysed
    from kdash.cli.options import split_names

    with _running(file, flags) as running:
        return analysed(file, *running, split_names(names or []), labels)
