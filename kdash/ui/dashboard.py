"""All views of one State, laid out for one window or notebook cell."""

from collections.abc import Callable, Mapping
from functools import partial

import panel as pn
import panel_material_ui as pmui
from param.parameterized import Event

from kdash.ui import panels
from kdash.ui.components.page import column, page
from kdash.ui.header import FocusView, ProblemView, ProgressView, VerdictView
from kdash.ui.panels.overview import Overview
from kdash.ui.panels.tables import DataView, RowsView
from kdash.ui.sidebar import Sidebar
from kdash.ui.state import State
from kdash.ui.view import Folded, View

_LOW_TABS = {
    "minHeight": 38,
    "borderBottom": 1,
    "borderColor": "divider",
    "& .MuiTab-root": {"minHeight": 38, "minWidth": 0, "padding": "8px 14px", "fontSize": 13.5},
}


def build(view: str, state: State) -> View:
    """One of `panels`, whose module is imported only now."""
    return getattr(panels, view)(state)


TABS: dict[str, Callable[[State], View]] = {
    "Overview": Overview,
    "Evidence": partial(build, "EvidenceTab"),
    "Compare": partial(build, "CompareTab"),
    "Across k": partial(build, "FlowView"),
    "Stability": partial(build, "StabilityTab"),
    "Mixtures": partial(build, "MixturesTab"),
    "Profiles": partial(build, "ProfilesTab"),
    "Take away": partial(build, "TakeAwayTab"),
    "Rows": RowsView,
    "Data": DataView,
}


class Dashboard(View):
    """As a `whole_page` it has a sidebar; otherwise the settings fold away above the verdict."""

    def __init__(self, state: State, whole_page: bool, *unseen: View) -> None:
        super().__init__(state)
        verdict, focus, problem, progress, workbench = (
            self.part(view).layout
            for view in (
                VerdictView(state),
                FocusView(state),
                ProblemView(state),
                ProgressView(state),
                Workbench(state, TABS),
            )
        )
        verdict.styles = {**verdict.styles, "flex": "3 1 420px", "min-width": "0"}
        focus.styles = {"flex": "2 1 340px", "min-width": "0"}
        wrapping = {"flex-wrap": "wrap", "gap": "4px 32px"}
        top = pn.Row(verdict, focus, styles=wrapping, sizing_mode="stretch_width")
        main = column(problem, top, workbench, *(self.part(view).layout for view in unseen), gap=0)
        if whole_page:
            main.margin = (10, 16)
            self.layout = page([main], [self.part(Sidebar(state)).layout], [progress])
        else:
            settings = Folded(state, "Data and settings", lambda: Sidebar(state), beside=progress)
            self.layout = column(self.part(settings).layout, main, gap=0, margin=8)


class Workbench(View):
    """Builds a tab when it is first opened, and keeps it from then on."""

    def __init__(self, state: State, tabs: Mapping[str, Callable[[State], View]]) -> None:
        super().__init__(state)
        self._builders = list(tabs.values())
        self._built: dict[int, View] = {}
        self.menu = pmui.TabMenu(
            items=list(tabs),
            active=0,
            variant="scrollable",
            sx=_LOW_TABS,
            sizing_mode="stretch_width",
            margin=0,
        )
        # Each tab has a slot of its own, so that opening one does not redraw the others.
        self._slots = [pn.Column(sizing_mode="stretch_width", visible=False) for _ in tabs]
        self.layout = column(self.menu, *self._slots)
        self.menu.param.watch(self._open, "active")
        self.param.watch(self._open, "shown")

    def close(self) -> None:
        super().close()
        for view in self._built.values():
            view.close()

    def _open(self, event: Event) -> None:
        active = self.menu.active or 0
        if active not in self._built:
            self._built[active] = self._builders[active](self.state)
        for index, view in self._built.items():
            view.shown = self.shown and index == active
            self._slots[index].visible = index == active
        if not self._slots[active].objects:
            self._slots[active].objects = [self._built[active].layout]
