"""All views of one State, laid out for one window or notebook cell."""

from collections.abc import Callable, Mapping
from functools import partial

from kdash.ui import panels
from kdash.ui.components.base import Row, column
from kdash.ui.components.fields import button
from kdash.ui.components.forms import Form
from kdash.ui.components.frames import window
from kdash.ui.header import FocusView, ProblemView, ProgressView, VerdictView
from kdash.ui.panels.overview import Overview
from kdash.ui.panels.tables import DataView, RowsView
from kdash.ui.sidebar import Sidebar
from kdash.ui.state import State
from kdash.ui.view import Folded, View

_MOMENT = 0.2  # seconds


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
        top = Row(verdict, focus, styles=wrapping, sizing_mode="stretch_width")
        main = column(problem, top, workbench, *(self.part(view).layout for view in unseen), gap=0)
        if whole_page:
            self.layout = window(main, self.part(Sidebar(state)).layout, progress)
        else:
            settings = Folded(state, "Data and settings", lambda: Sidebar(state), beside=progress)
            self.layout = column(self.part(settings).layout, main, gap=8, margin=8)


class Workbench(View):
    """Builds a tab when it is first opened, and keeps it from then on."""

    follows = ("tab",)

    def __init__(self, state: State, tabs: Mapping[str, Callable[[State], View]]) -> None:
        super().__init__(state)
        self._builders, self._built = tabs, dict[str, View]()
        self._menu = Form(look="tabs")
        # Each tab has a slot of its own, so that opening one does not redraw the others.
        self._slots = {title: column(visible=False) for title in tabs}
        self.layout = column(self._menu, *self._slots.values())
        self.param.watch(lambda event: self.redraw(set()), "shown")

    def close(self) -> None:
        super().close()
        for view in self._built.values():
            view.close()

    def refresh(self, changed: set[str]) -> None:
        state, titles = self.state, list(self._builders)
        active = state.tab if state.tab in titles else titles[0]
        self._menu.show(
            *(
                button(
                    title,
                    partial(setattr, state, "tab", title),
                    value=title == active,
                    details={"role": "tab"},
                )
                for title in titles
            )
        )
        if active not in self._built:
            self._built[active] = self._builders[active](state)
        for title, view in self._built.items():
            view.shown = self.shown and title == active
            self._slots[title].visible = title == active
        if not self._slots[active].objects:
            if changed and state.result is not None and not self.jobs.running("analysis"):
                # Cards whose numbers are known then reach the browser with their tab, in one piece.
                self.jobs.wait(*self._built[active].views, seconds=_MOMENT)
            self._slots[active].objects = [self._built[active].layout]
