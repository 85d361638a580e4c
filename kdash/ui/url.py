"""Settings in the address bar, so that a link or a reload gives the same screen.

Only what has a control is read or written: an address can name no file, folder or cluster of
machines, and holds nothing of an uploaded table. That, and the clusters' names, pass from a page
to its reload on the server.
"""

import json
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from urllib.parse import urlencode
from weakref import WeakValueDictionary

import param

from kdash.core.algorithm import ALGORITHMS
from kdash.core.options import OPTIONS
from kdash.diagnostics.projections import PROJECTIONS
from kdash.engine.options import split_options
from kdash.errors import DataError
from kdash.ui.components.base import Component, asset
from kdash.ui.controls import PREPARATION, SIDEBAR, method_options
from kdash.ui.request import Request, describes_table, example_request
from kdash.ui.state import State
from kdash.ui.view import View

OWN = "uploaded"
_GONE = "The server no longer holds the table that was uploaded here. Upload it again."
# A window's last page, for as long as its session lasts. Only that window knows the key.
_PAGES: WeakValueDictionary[str, State] = WeakValueDictionary()


def requested(base: Request, query: Mapping[str, str]) -> Request:
    """The server's own request, changed as the query says."""
    if "example" in query:
        base = example_request(query["example"], base.general_options)
    try:
        options = {name: _parsed(name, query[name]) for name in _carried() if name in query}
        request = base.changed(options)
        split_options(request.options)
    except (ValueError, TypeError, RecursionError) as error:
        raise DataError(f"The settings in this address were not used. {error}") from error
    return request


def query_of(state: State, base: Request) -> dict[str, str]:
    """What differs between the screen and the server's own request."""
    request = state.request
    query = {}
    if request.example not in (None, base.example):
        query["example"] = request.example
    usual = base.options if request.data is base.data else base.general_options
    for name in _carried():
        value = request.options.get(name)
        if value is not usual.get(name) and not (request.uploaded and describes_table(name)):
            query[name] = _written(value)
    if request.uploaded:
        query["table"] = OWN
    elif state.axes:
        query["axes"] = _written(state.axes)
    query |= {"tab": state.tab} if state.tab else {}
    if state.projection in PROJECTIONS or (state.projection and not request.uploaded):
        query["projection"] = state.projection
    if state.algorithm is not None:
        query["show"] = state.algorithm
    if (
        state.result is not None
        and state.k != state.result.verdict.answer.k
        and not request.uploaded
    ):
        query["k"] = str(state.k)
    return query


def _carried() -> list[str]:
    names = [*SIDEBAR, *PREPARATION, *(option.name for option in method_options()), "roles"]
    return [name for name in names if name != "text_model"]  # which is a folder or a download


def _written(value: object) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, separators=(",", ":"), default=str)


def _parsed(name: str, text: str) -> object:
    if text == "null":
        return None
    if name in ("sheet", "layer"):
        return text
    try:
        value = json.loads(text)
    except json.JSONDecodeError:
        value = text
    if OPTIONS[name].entry == "names":
        names = value if isinstance(value, list) else text.split(",")
        return list(map(str, names))
    return value


class AddressBar(Component):
    """Replaces the query in place; Panel's own Location would add each k to the history."""

    query = param.String("?")
    key = param.String("", doc="For the window to keep, and to give to the next page.")

    _esm = asset("address.js")

    def __init__(self, on_key: Callable[[str], None]) -> None:
        super().__init__(key=secrets.token_urlsafe(32))
        self._on_key = on_key

    def _handle_msg(self, earlier_key: str) -> None:
        self._on_key(str(earlier_key))


class UrlView(View):
    """Writes the screen to the address, and takes over from the page that this one reloads."""

    follows = ("request", "result", "k", "algorithm", "tab", "projection", "axes")

    def __init__(self, state: State, query: Mapping[str, str]) -> None:
        super().__init__(state)
        self._base, self._resuming = state.request, query.get("table") == OWN
        self._start: Callable[[], None] = lambda: None
        self.layout = AddressBar(self._take_over)
        _PAGES[self.layout.key] = state
        follow_query(state, query)

    def when_settled(self, start: Callable[[], None]) -> None:
        """Once it is known which table to show, so that no example appears before an upload."""
        if self._resuming:
            self._start = start
        else:
            start()

    def refresh(self, changed: set[str]) -> None:
        if self.state.result is not None:
            self.layout.query = urlencode(query_of(self.state, self._base))

    def close(self) -> None:
        super().close()
        _PAGES.pop(self.layout.key, None)

    def _take_over(self, key: str) -> None:
        with self.host.batch():
            if (earlier := _PAGES.get(key)) is not None and earlier is not self.state:
                self.state.inherit(earlier, self._resuming)
            if self._resuming and not self.state.request.uploaded:
                self.state.problem = _GONE
            self._resuming = False
            self._start()


def follow_query(state: State, query: Mapping[str, str]) -> None:
    """Carry out a visitor's query. If it cannot be, say why and show the server's own request."""
    base, state.tab = state.request, query.get("tab", "")[:20]
    k = int(query["k"]) if query.get("k", "").isdecimal() and len(query["k"]) < 4 else None
    try:
        request = requested(base, query)
    except DataError as error:
        state.problem = str(error)
        return
    if request.data is not base.data or query.keys() & {*_carried(), "k"}:
        state.submit(request, k, fallback=base)
    if query.get("show") in ALGORITHMS:
        state.algorithm = query["show"]
    state.projection = query.get("projection", "")[:80] or None  # ignored unless the table has it
    with suppress(ValueError, TypeError, RecursionError):
        state.axes = tuple(map(str, json.loads(query.get("axes", "[]"))))[:2]
