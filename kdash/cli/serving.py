"""The commands that start a server."""

import inspect
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from kdash.errors import DataError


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
