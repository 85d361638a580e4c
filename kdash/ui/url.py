"""Settings in the address bar, so that a link or a reload gives the same screen.

Only what has a control is read or written: an address can name no file, folder or cluster of
machines, and holds nothing of an uploaded table.
"""

import json
from collections.abc import Mapping
from urllib.parse import urlencode

import param
from panel.custom import JSComponent

from kdash.core.algorithm import ALGORITHMS
from kdash.core.options import OPTIONS
from kdash.engine.options import split_options
from kdash.errors import DataError
from kdash.ui.controls import PREPARATION, SIDEBAR, method_options
from kdash.ui.request import Request, describes_table, example_request
from kdash.ui.state import State
from kdash.ui.view import View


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
    return [*SIDEBAR, *PREPARATION, *(option.name for option in method_options()), "roles"]


def _written(value: object) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, separators=(",", ":"), default=str)


def _parsed(name: str, text: str) -> object:
    if text == "null":
        return None
    if name == "sheet":
        return text
    try:
        value = json.loads(text)
    except json.JSONDecodeError:
        value = text
    if OPTIONS[name].entry == "names":
        names = value if isinstance(value, list) else text.split(",")
        return list(map(str, names))
    return value


class AddressBar(JSComponent):
    """Replaces the query in place; Panel's own Location would add each k to the history."""

    query = param.String("")

    _esm = """
    export function render({model}) {
      model.on("query", () => {
        const query = new URLSearchParams(model.query)
        const theme = new URLSearchParams(location.search).get("theme")
        if (theme) query.set("theme", theme)
        history.replaceState(null, "", query.size ? `?${query}` : location.pathname)
      })
    }
    """


class UrlView(View):
    """Writes the settings to the address whenever an analysis is on screen."""

    follows = ("request", "result", "k", "algorithm")

    def __init__(self, state: State, base: Request) -> None:
        super().__init__(state)
        self._base = base
        self.layout = AddressBar(query="?", width=0, height=0, margin=0)

    def refresh(self, changed: set[str]) -> None:
        if self.state.result is not None:
            self.layout.query = urlencode(query_of(self.state, self._base))


def follow_query(state: State, query: Mapping[str, str]) -> None:
    """Carry out a visitor's query. If it cannot be, say why and show the server's own request."""
    base = state.request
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
