"""The dashboard on a web server."""

import os
import re
import secrets
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import panel as pn
from bokeh.settings import settings
from panel.io.threads import StoppableThread
from tornado.ioloop import IOLoop

from kdash.engine.options import split_options
from kdash.errors import DataError
from kdash.ui.explorer import explore
from kdash.ui.gate import Gate, is_loopback
from kdash.ui.passwords import checked_passwords
from kdash.ui.request import first_request

LOOPBACK = "127.0.0.1"
# A visitor's data is freed at most this long after the window is closed, in milliseconds.
_SESSIONS = {
    "unused_session_lifetime_milliseconds": 15_000,
    "check_unused_sessions_milliseconds": 5_000,
}


def serve(
    data: Any = None,
    options: Mapping[str, Any] | None = None,
    *,
    pages: Mapping[str, Callable[[], Any]] | None = None,
    **server: Any,
) -> Any:
    """Serve the dashboard until interrupted. Each visitor gets an explorer of their own.

    `data` is read once, here, and `options` are those of `analyze`. `pages` maps further paths to
    functions that build a page; one at "/" moves the dashboard to "/dashboard". The remaining
    keywords go to `start`.
    """
    request = first_request(data, options or {})
    running = split_options(options or {})[2]

    def dashboard() -> Any:
        return explore(request, **running).page()

    home = "/dashboard" if "/" in (pages or {}) else "/"
    return start({home: dashboard, **(pages or {})}, **server)


def start(
    pages: Mapping[str, Callable[[], Any]],
    *,
    port: int = 5006,
    address: str = LOOPBACK,
    show: bool = True,
    threaded: bool = False,
    **server: Any,
) -> Any:
    """`panel.serve` with safe defaults. It takes Panel's keywords, such as `basic_auth`."""
    given = {name: value for name, value in server.items() if value is not None}
    server = dict({"title": "kdash", **_SESSIONS, **given}, port=port, address=address, show=show)
    server["websocket_origin"] = _checked_origins(given.get("websocket_origin", []))
    if "basic_auth" in server:
        server["basic_auth"] = checked_passwords(server["basic_auth"])
    if server.get("basic_auth") or server.get("oauth_provider"):
        server.setdefault("cookie_secret", secrets.token_urlsafe(32))
    elif not is_loopback(address or ""):
        print(
            f"Anyone who can reach {address} can use this server: it has no login.", file=sys.stderr
        )
    if not threaded:
        return _listen(pages, **server)
    # Panel's own thread would start the server before the gate is in place.
    server.setdefault("server_id", secrets.token_hex())
    if owns_loop := "loop" not in server:
        server["loop"] = IOLoop(make_current=False)
    thread = StoppableThread(server["loop"], owns_loop, target=_listen, args=[pages], kwargs=server)
    pn.state._threads[server["server_id"]] = thread  # for `pn.state.kill_all_servers`
    thread.start()
    return thread


def _listen(pages: Mapping[str, Callable[[], Any]], start: bool = True, **options: Any) -> Any:
    address, port = options["address"] or "", options["port"]
    try:
        server = pn.serve(dict(pages), start=False, **options)
    except OSError as error:
        why = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise DataError(f"Cannot listen on {address}, port {port}: {why}.") from error
    origins = [*options["websocket_origin"], *settings.allowed_ws_origin()]
    # Bokeh has no hook that comes before all of its routes.
    server._http.request_callback = Gate(server._tornado, address, origins)
    if start:
        server.start()
        if not server.io_loop.asyncio_loop.is_running():  # in a notebook it is
            server.io_loop.start()
    return server


def _checked_origins(given: str | Iterable[str]) -> list[str]:
    origins = [origin.lower() for origin in ([given] if isinstance(given, str) else given)]
    for origin in origins:
        if not re.fullmatch(r"[^:/\s]+(:\d+)?", origin):
            raise DataError(
                "--allow-websocket-origin takes a name and perhaps a port, such as "
                f"kdash.example.org:5006, not {origin!r}."
            )
    return origins
