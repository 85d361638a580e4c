"""The bases of everything that follows the State."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import ClassVar, Generic, TypeVar

import panel as pn
import panel_material_ui as pmui
import param
from panel.viewable import Viewable
from param.parameterized import Event

from kdash.core.records import T
from kdash.engine.runner import Runner
from kdash.ui.components.page import framed
from kdash.ui.jobs import STOPPED, Host, Jobs
from kdash.ui.state import State

_View = TypeVar("_View", bound="View")
_NEVER = object()


class View(pn.viewable.Viewer):
    """Refreshes when what it follows changes, and not at all while it is out of sight.

    A subclass sets `follows`, builds `self.layout` in its constructor, and writes `refresh`.
    """

    follows: ClassVar[tuple[str, ...]] = ()  # parameters of the State
    jobs: Jobs
    host: Host
    layout: Viewable

    shown: bool = param.Boolean(False, doc="Set by whoever puts the view on screen.")

    def __init__(self, state: State, **params: object) -> None:
        super().__init__(**params)
        self.state, self.jobs = state, state.jobs
        self.host = Host.current()
        self._seen: dict[str, object] = {}
        self._parts: list[View] = []
        self.by_user = True  # whether a widget that changes now was changed by the user
        self._watcher = state.param.watch(self._on_change, list(self.follows))
        self.param.watch(self._on_shown, "shown")
        state.jobs.attach(self.host)

    def refresh(self, changed: set[str]) -> None:
        """Bring the layout up to date. At first, all that it follows has changed."""

    def part(self, view: _View) -> _View:
        """Adopt a view inside this one, to be shown, hidden and closed with it."""
        self._parts.append(view)
        view.shown = self.shown
        return view

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Widgets set in this block only mirror the state; `by_user` is False meanwhile."""
        before, self.by_user = self.by_user, False
        try:
            yield
        finally:
            self.by_user = before

    def close(self) -> None:
        self.state.param.unwatch(self._watcher)
        self.jobs.cancel(self)
        for part in self._parts:
            part.close()

    def __panel__(self) -> Viewable:
        """The view on its own, in kdash's theme."""
        self.shown = True
        if self.host.loop is None:
            return framed(self.layout)
        self.shown = False  # a notebook gets what is known now, and the rest once it can listen
        return framed(self.layout, on_arrival=lambda: setattr(self, "shown", True))

    def forget(self) -> None:
        """Stop computing, and start afresh when next shown or told of a change."""
        self.jobs.cancel(self)
        self._seen = {}

    def _on_shown(self, event: Event) -> None:
        # A hidden view does not hear of new data, so work under way could arrive out of date.
        if not self.shown and self.jobs.running(self):
            self.forget()
        for part in self._parts:
            part.shown = self.shown
        self._catch_up()

    def _on_change(self, *events: Event) -> None:
        if self.host.document in (None, pn.state.curdoc):
            self._catch_up()
        else:  # another window on the same State
            self.host.soon(self._catch_up)

    def _catch_up(self) -> None:
        if not self.shown:
            return
        now = {name: getattr(self.state, name) for name in self.follows}
        changed = {name for name in now if not same(now[name], self._seen.get(name, _NEVER))}
        self._seen = now
        if changed:
            self.redraw(changed)

    def redraw(self, changed: set[str]) -> None:
        # Panel may run a widget's watchers without the document's lock, which figures need.
        with pn.io.hold(self.host.document) if self.host.document else nullcontext():
            self.refresh(changed)
        self.host.push(self.layout)


def same(first: object, second: object) -> bool:
    """Equal for plain values, and identical for data, which would be slow to compare."""
    return first is second or (type(first) in (int, str) and first == second)


class Computed(Generic[T]):
    """inputs → compute → draw: the loop of every panel and every lesson.

    When `inputs` change, the running job is cancelled and `work` starts on a thread. Its value
    goes to `draw`. Work may yield, to be drawn step by step, or raise NotApplicable with a reason.
    """

    title: ClassVar[str] = ""
    jobs: Jobs
    host: Host
    layout: Viewable
    problem = ""  # why the last computation has no value
    current = False  # whether what is drawn comes from the present inputs
    _inputs: tuple[object, ...] | None = None

    def inputs(self) -> tuple[object, ...] | None:
        """What the value depends on; None while that is still to come."""
        raise NotImplementedError

    def work(self) -> Callable[[Runner], T | Iterator[T]]:
        """The computation, bound to the inputs as they are now."""
        raise NotImplementedError

    def draw(self, value: T) -> None:
        raise NotImplementedError

    def show_status(self) -> None:
        """Bring the screen in line with `current` and `problem`."""
        raise NotImplementedError

    def recompute(self) -> None:
        """Does nothing if the inputs are as they were."""
        inputs, before = self.inputs(), self._inputs
        if inputs and before and len(inputs) == len(before) and all(map(same, inputs, before)):
            return
        self.jobs.cancel(self)
        self._inputs, self.current, self.problem = inputs, False, ""
        if inputs is not None:
            self.jobs.start(self, self.work(), self.deliver, self.fail, self.title)
        self.show_status()

    def deliver(self, value: T) -> None:
        self.current = True
        self.show_status()
        self.draw(value)

    def fail(self, problem: str) -> None:
        self.current, self.problem = False, problem
        if problem == STOPPED:  # worth another try
            self._inputs = None
        self.show_status()


class Folded(View):
    """A button that unfolds a view, which is built when first asked for."""

    def __init__(
        self, state: State, label: str, build: Callable[[], View], beside: Viewable | None = None
    ) -> None:
        super().__init__(state)
        self._label, self._build = label, build
        self._button = pmui.Button(
            label=f"{label} ▸", variant="text", size="small", margin=0, on_click=self._toggle
        )
        self._slot = pn.Column(sizing_mode="stretch_width", visible=False)
        bar = pn.Row(
            self._button, *([] if beside is None else [beside]), sizing_mode="stretch_width"
        )
        self.layout = pn.Column(bar, self._slot, sizing_mode="stretch_width")

    def _toggle(self, event: Event) -> None:
        if not self._slot.objects:
            self._slot.objects = [self.part(self._build()).layout]
        self._slot.visible = not self._slot.visible
        self._button.label = f"{self._label} {'▾' if self._slot.visible else '▸'}"
