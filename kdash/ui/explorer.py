"""The dashboard as an object of the library."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import pandas as pd
import panel as pn
from panel.viewable import Viewable

from kdash.core.options import Options, spelled_out
from kdash.data.readers.source import Data
from kdash.engine.options import split_options
from kdash.engine.partition import Partition
from kdash.errors import DataError, unknown_name
from kdash.result import Result
from kdash.ui.components.frames import Frame
from kdash.ui.dashboard import TABS, Dashboard, build
from kdash.ui.header import FocusView, VerdictView
from kdash.ui.host import Host
from kdash.ui.panels.overview import FIGURES
from kdash.ui.request import first_request
from kdash.ui.server import Listener, start
from kdash.ui.sidebar import Sidebar
from kdash.ui.state import State
from kdash.ui.still import StillView
from kdash.ui.url import UrlView
from kdash.ui.view import View

# Single cards, named like the functions of `kdash.plots` that draw the same.
_CARDS = {
    "separation": "SeparationView",
    "picks": "PicksView",
    "curve": "CriterionView",
    "comparison": "RaceView",
    "agreement": "AgreementView",
    "confusion": "ClassesView",
    "side_by_side": "PinnedView",
    "flow": "FlowView",
    "jaccard": "JaccardView",
    "restless_rows": "UnstableView",
    "consensus_against_null": "NullView",
    "prediction_strength": "StrengthView",
    "covariance_forms": "FormsView",
    "ellipses": "EllipsesView",
    "profile": "ContrastView",
    "describe": "PortraitsView",
    "distribution": "DistributionView",
    "series": "SeriesView",
}
_VIEWS: dict[str, Callable[[State], View]] = {
    "verdict": VerdictView,
    "k": FocusView,
    "settings": Sidebar,
    **FIGURES,
    **{name: partial(build, view) for name, view in _CARDS.items()},
    **{title.lower(): tab for title, tab in TABS.items()},
}


class Explorer(pn.viewable.Viewer):
    """The dashboard: inline in a notebook, or through `show()` or `servable()`.

    `result`, `labels` and `selection` follow the screen, and wait for a run that is under way.
    """

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state = state
        self._home, self._still = Host.current(), StillView(state)
        if self._home.document is not None:
            self._home.document.on_session_destroyed(lambda context: state.close())

    @property
    def result(self) -> Result:
        """The analysis of the data and settings on screen. Its `k` stays the verdict's."""
        return Result(replace(self._finished().analysis, fits=self.state.fits))

    @property
    def labels(self) -> pd.Series:
        """The partition on screen, on the input's index."""
        return self._finished().label_series()

    @property
    def k(self) -> int:
        """The k in focus. Setting it moves every view."""
        self.state.wait()
        return self.state.k

    @k.setter
    def k(self, k: int) -> None:
        self.state.wait()
        with Host.current().batch():
            self.state.k = k

    @property
    def selection(self) -> pd.DataFrame:
        """The selected rows of the table."""
        return self._finished().analysis.dataset.table.iloc[self.state.selection]

    def view(self, name: str) -> Viewable:
        """One view or tab as a widget of its own, linked to all others of this explorer."""
        if name not in _VIEWS:
            raise unknown_name("view", name, _VIEWS)
        return self._framed(_VIEWS[name](self.state))

    def page(self) -> Viewable:
        """The dashboard as a whole window. A visitor's own one keeps its settings in the URL."""
        if self._home.document is None:
            dashboard = self._owned(Dashboard(self.state, True))
            dashboard.shown = True
            return dashboard.layout
        query = {n: v[-1].decode(errors="replace") for n, v in pn.state.session_args.items()}
        address = UrlView(self.state, query)
        dashboard = self._owned(Dashboard(self.state, True, address))
        address.when_settled(partial(setattr, dashboard, "shown", True))
        return dashboard.layout

    def servable(self, title: str | None = None, *args: object, **kwargs: object) -> Viewable:
        shown = self.page() if Host.current().document is not None else self.__panel__()
        return shown.servable(title, *args, **kwargs)

    def show(
        self, title: str = "kdash", port: int = 0, open: bool = True, **server: Any
    ) -> Listener:
        """Open this explorer in a browser. It listens on loopback unless given an `address`."""
        return start({"/": self.page}, title=title, port=port, show=open, **server)

    def __panel__(self) -> Viewable:
        return self._framed(Dashboard(self.state, False))

    def _framed(self, view: View) -> Frame:
        self._owned(view)
        return Frame(view.layout, self._still.still, partial(setattr, view, "shown"))

    def _finished(self) -> Partition:
        self.state.wait()
        if self.state.result is None:
            raise DataError(self.state.problem)
        return self.state.partition

    def _owned(self, view: View) -> View:
        """The view, to be closed when its visitor leaves."""
        host, jobs = Host.current(), self.state.jobs

        def leave(context: object) -> None:
            view.close()
            jobs.detach(host)

        if host.document is not None:
            host.document.on_session_destroyed(leave)
        return view


@spelled_out
def explore(data: Data | Result | None = None, **options: Unpack[Options]) -> Explorer:
    """The dashboard on `data`, with the options of `analyze`. The analysis runs in the background.

    Parameters
    ----------
    data : path, DataFrame, array, sparse matrix or Result, optional
        By default a built-in example.
    {options}

    Returns
    -------
    Explorer
        Display it in a notebook, or call its `show` or `servable`.

    Raises
    ------
    DataError
        At once, if the data cannot be read or prepared.

    Examples
    --------
    >>> import kdash
    >>> app = kdash.explore(kdash.example("faithful"))
    >>> app.k = 3  # as if you had moved the slider
    >>> app.labels.nunique(), app.result.k
    (3, 2)
    """
    return Explorer(State(data, **options))


def serve(
    data: Data | None = None,
    options: Mapping[str, object] | None = None,
    *,
    pages: Mapping[str, Callable[[], Viewable]] | None = None,
    **server: Any,
) -> Listener:
    """Serve the dashboard until interrupted. Each visitor gets an explorer of their own.

    `data` is read once, here, and `options` are those of `analyze`. `pages` maps further paths to
    functions that build a page; one at "/" moves the dashboard to "/dashboard". The remaining
    keywords go to `start`.
    """
    request = first_request(data, options or {})
    running = split_options(options or {})[2]

    def dashboard() -> Viewable:
        return Explorer(State(request, **running)).page()

    home = "/dashboard" if "/" in (pages or {}) else "/"
    return start({home: dashboard, **(pages or {})}, **server)
