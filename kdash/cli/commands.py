"""The commands. Those that analyse a table also take the flags of `options`."""

import inspect
import json
import os
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kdash import __version__
from kdash.cli.interrupts import orderly_interrupt
from kdash.cli.terminal import plain, progress_bar, show
from kdash.errors import DataError

if TYPE_CHECKING:
    from kdash.result import Result

_FILE_HELP = "CSV or other text, Excel, ODS, Parquet, .npy or sparse .npz; may be compressed."
File = Annotated[Path, typer.Argument(metavar="FILE", help=_FILE_HELP, readable=False)]


def application(asked: str) -> typer.Typer:
    """Only the command `asked` for gets the shared flags, since listing them loads the engine."""
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(epilog="Try `kdash serve` for the examples, or `kdash choose your.csv`.")(_kdash)
    for command in (choose, serve, report):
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

        own += parameters()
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
    as_json: Annotated[bool, typer.Option("--json", help="Print the answer as JSON.")] = False,
    labels: Annotated[
        Path | None,
        typer.Option(metavar="OUT", help="Write the table with each row's cluster: .csv or .xlsx."),
    ] = None,
    **flags: Any,
) -> None:
    """Say how many clusters a table has, and why."""
    from kdash.cli.answer import as_document, show_answer
    from kdash.data.export import labels_format, write_labels
    from kdash.data.writers import check_target

    if labels is not None:
        labels_format(check_target(labels, file, flags["solutions"]))
    result = _analysed(file, flags)
    changes: list[str] = []
    if labels is not None:
        with orderly_interrupt():
            write_labels(
                result.dataset, result.labels, result.row_confidence, labels, changes.append
            )
    if as_json:
        print(json.dumps(as_document(result, changes), indent=2))
    else:
        show_answer(result, labels, changes)


def report(
    file: File,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT.html", help="The file to write.")
    ],
    rows: Annotated[
        bool, typer.Option("--rows", help="Include the table's rows, which a report leaves out.")
    ] = False,
    **flags: Any,
) -> None:
    """Write the answer and its evidence as one HTML file."""
    from kdash.core.text import sentences
    from kdash.data.writers import check_target
    from kdash.engine.analysis import analysis_of

    target = check_target(output, file, flags["solutions"])
    result = _analysed(file, flags)
    with orderly_interrupt():
        result.report(target, rows=rows)
    answer = f"{analysis_of(result).verdict.headline}, {result.confidence} confidence."
    show(plain(sentences(answer, result.dataset.caveat, f"Wrote {output}.")))


def _access(name: str, metavar: str, text: str, secret: bool = False) -> object:
    """Secrets can come from the environment, where other users of the machine cannot see them."""
    variable = f"KDASH_{name.upper().replace('-', '_')}" if secret else None
    return typer.Option(
        f"--{name}", metavar=metavar, help=text, envvar=variable, rich_help_panel="Access"
    )


def serve(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FILE]", help="Opens on this table, or else on an example.", readable=False
        ),
    ] = None,
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="The port.")] = 5006,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Open no browser.")] = False,
    address: Annotated[
        str, _access("address", "HOST", "Listen here. The default admits this machine only.")
    ] = "127.0.0.1",
    origin: Annotated[
        list[str] | None,
        _access("allow-websocket-origin", "HOST:PORT", "A name under which visitors reach kdash."),
    ] = None,
    basic_auth: Annotated[
        str | None,
        _access("basic-auth", "TEXT", "A password, or a JSON file of users and passwords.", True),
    ] = None,
    oauth_provider: Annotated[
        str | None, _access("oauth-provider", "NAME", "One of Panel's, such as github.")
    ] = None,
    oauth_key: Annotated[str | None, _access("oauth-key", "TEXT", "The client ID.", True)] = None,
    oauth_secret: Annotated[
        str | None, _access("oauth-secret", "TEXT", "The client secret.", True)
    ] = None,
    cookie_secret: Annotated[
        str | None, _access("cookie-secret", "TEXT", "Keeps logins valid across restarts.", True)
    ] = None,
    *,
    pages: Mapping[str, Callable[[], object]] | None = None,
    **flags: Any,
) -> None:
    """Open the dashboard."""
    oauth = {"oauth_provider": oauth_provider, "oauth_key": oauth_key, "oauth_secret": oauth_secret}
    if any(oauth.values()) and not all(oauth.values()):
        raise DataError("OAuth needs --oauth-provider, --oauth-key and --oauth-secret together.")
    # Typer takes an empty variable for an absent one, which would mean no login at all.
    if basic_auth is None and not oauth_provider and os.environ.get("KDASH_BASIC_AUTH") == "":
        raise DataError("KDASH_BASIC_AUTH is empty. Give it a password, or unset it.")
    access = {
        **oauth,
        "basic_auth": basic_auth,
        "cookie_secret": cookie_secret,
        "websocket_origin": origin,
    }

    from kdash.cli.options import keywords
    from kdash.ui import explorer

    with keywords(flags) as options:
        explorer.serve(
            file, options, pages=pages, port=port, address=address, show=not no_browser, **access
        )


def teach(**serving: Any) -> None:
    """Open ten lessons on choosing the number of clusters, with the dashboard beside them."""
    from kdash.lessons import PAGES

    serve(**serving, pages=PAGES)


teach.__signature__ = inspect.signature(serve)  # type: ignore[attr-defined]


def methods(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Explain this one.")] = None,
) -> None:
    """List the algorithms and criteria, or explain one."""
    from kdash.cli.answer import explain, list_methods

    if name is None:
        list_methods()
    else:
        explain(name)


def _analysed(file: Path, flags: dict[str, Any]) -> "Result":
    from kdash.cli.options import keywords
    from kdash.data import prepare
    from kdash.engine.options import split_options
    from kdash.engine.run import run
    from kdash.engine.runner import Runner
    from kdash.result import Result

    with progress_bar(f"Reading {file.name}") as follow, keywords(flags) as options:
        data_options, spec, run_options = split_options(options)
        runner = Runner(**run_options, on_progress=follow)
        return Result(run(prepare(file, data_options), spec, runner))
