"""What all lessons share: settings go in, a scene comes out, and the screen follows it."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, ClassVar, Protocol

import numpy as np
import panel as pn
import param
from panel.viewable import Viewable
from param.parameterized import Event

from kdash.core.text import escape
from kdash.diagnostics.projections import Points
from kdash.engine.runner import Runner
from kdash.errors import DataError, unknown_name
from kdash.kernels.ahead import first_use
from kdash.kernels.compiling import COMPILING
from kdash.lessons import layout
from kdash.plots.sketch import sketch
from kdash.ui.components.base import Column, column, html
from kdash.ui.components.fields import Field, button, markup
from kdash.ui.components.forms import Form
from kdash.ui.components.frames import Frame, Still, window
from kdash.ui.host import Host
from kdash.ui.jobs import Jobs
from kdash.ui.server import Listener, start
from kdash.ui.view import Computed


class Scene(Protocol):
    """The numbers to draw."""

    @property
    def notice(self) -> str:
        """The same in words, the main point first."""


class Step(Scene, Protocol):
    @property
    def finished(self) -> bool: ...


_IN_VIEW = {"position": "sticky", "bottom": "0", "z-index": "10"}
_FIRST_SENTENCE = re.compile(r".*?\.(?= |$)")


class Screen(pn.viewable.Viewer):
    """Shows inline in a notebook, or in a browser through `show()`."""

    title: ClassVar[str]

    still: Still | None = None  # for a saved notebook, if the screen itself would not do

    def body(self) -> Column:
        """The content without a frame, to put in a page."""
        raise NotImplementedError

    def show(
        self, title: str = "kdash", port: int = 0, open: bool = True, **server: Any
    ) -> Listener:
        """Serve a copy to each visitor. It listens on loopback unless given an `address`."""

        def copy() -> Viewable:
            return window(type(self)(**self.param.values()).body(), title=self.title)

        return start({"/": copy}, title=title, port=port, show=open, **server)

    def __panel__(self) -> Viewable:
        return Frame(self.body(), self.still)


class Lesson[S: Scene](Screen, Computed[S]):
    """One screen: a question, controls, pictures, and what to notice in them.

    A subclass's parameters are the keywords of its `compute`, which runs off the event loop
    whenever one of them changes. Set them from Python, and the controls follow.
    """

    slug: ClassVar[str]  # its path on a server, and the name of its file in apps/
    question: ClassVar[str]
    idea: ClassVar[str]  # what a student must know before looking
    tries: ClassVar[tuple[str, ...]]
    teaches: ClassVar[tuple[str, ...]]  # the methods for which the map sends students here
    compute: Callable[..., S | Iterator[S]]  # (tasks, **settings)
    plane: layout.Plane  # the picture that a saved notebook keeps

    def __init__(self, **settings: object) -> None:
        if unknown := [name for name in settings if name not in type(self).param]:
            raise unknown_name("setting", unknown[0], self._names())
        super().__init__(**settings)
        self.host, self.jobs = Host.current(), Jobs()
        self._scene: S | None = None
        self.still = Still(lambda seconds: self.jobs.wait(self, seconds=seconds))
        self.toolbar = Form(look="toolbar", stylesheets=[layout.CSS])
        self._words = COMPILING if first_use() else "Computing…"
        self._notice = Form(stylesheets=[layout.CSS], styles=_IN_VIEW)
        self.layout = column(
            layout.heading(self.question, self.idea),
            self.toolbar,
            self.pictures(),
            self._notice,
            html(layout.suggestions(self.tries), layout.CSS),
        )
        self.param.watch(self._on_change, self._names())
        if self.host.document is not None:
            self.host.document.on_session_destroyed(lambda context: self.jobs.close())
        self.recompute()

    def controls(self) -> Sequence[Field | None]:
        """As they are to be shown now."""
        raise NotImplementedError

    def pictures(self) -> Viewable:
        """Build the figures, empty."""
        raise NotImplementedError

    @property
    def scene(self) -> S:
        """The numbers behind the picture, once they are complete."""
        self.jobs.wait(self)
        if self.problem or self._scene is None:
            raise DataError(self.problem)
        return self._scene

    @property
    def notice(self) -> str:
        """The sentences under the picture."""
        return self.scene.notice

    def settings(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self._names()}

    def body(self) -> Column:
        return self.layout

    @classmethod
    def _names(cls) -> list[str]:
        return [name for name in cls.param if name not in Lesson.param]

    def _set_k(self, k: int) -> None:
        """For a click on a curve, which can fall beside the range of a lesson's k."""
        self.param.k.set_in_bounds(self, k)

    def _on_change(self, *events: Event) -> None:
        with self.host.batch():
            self.recompute()

    def inputs(self) -> tuple[object, ...]:
        return tuple(self.settings().values())

    def work(self) -> Callable[[Runner], S | Iterator[S]]:
        return partial(self.compute, **self.settings())

    def deliver(self, scene: S) -> None:
        self._scene = scene
        super().deliver(scene)
        if self.host.document is not None:  # only a notebook keeps a still
            return
        X, labels = self.plane.drawn
        picture = sketch(Points(X, np.arange(len(X))), labels) if len(X) else ""
        assert self.still is not None
        self.still.show(f"<h3>{self.question}</h3>{picture}<p>{escape(scene.notice)}</p>")

    def show_status(self) -> None:
        self.toolbar.show(*self.controls())
        if text := self.problem or (self._scene.notice if self.current and self._scene else ""):
            self._words = _FIRST_SENTENCE.sub(r"<b>\g<0></b>", escape(text), count=1)
        look = "whole busy" if self.jobs.running(self) else "whole"
        self._notice.show(markup(f'<p role="status">{self._words}</p>', look))


class Played[P: Step](Lesson[P]):
    """A lesson that unfolds in steps until its scene is `finished`. Other settings restart it."""

    pause: ClassVar[float] = 0.0  # seconds for which a step stays on screen

    step = param.Integer(0, bounds=(0, None))

    def __init__(self, **settings: object) -> None:
        self._playing = False
        super().__init__(**settings)

    def player(self) -> list[Field]:
        finished = self._scene is not None and self._scene.finished and self.current
        label = "Pause" if self._playing else "Play again" if finished else "Play"
        return [
            button(label, self._toggle, "filled play"),
            button("Step", self._advance, "outlined", disabled=finished),
        ]

    def _toggle(self) -> None:
        self._set_playing(not self._playing)
        if self._playing:
            finished = self._scene is not None and self._scene.finished and self.step > 0
            self.step = 0 if finished else self.step + 1
        self.show_status()

    def _advance(self) -> None:
        self.step += 1

    def _set_playing(self, playing: bool) -> None:
        self._playing = playing
        self.jobs.cancel("pause")

    def _on_change(self, *events: Event) -> None:
        self.jobs.cancel("pause")
        if all(event.name != "step" for event in events):
            with param.parameterized.discard_events(self):
                self.step = 0
        super()._on_change()

    def deliver(self, scene: P) -> None:
        self._set_playing(self._playing and not scene.finished and self.host.watched)
        if self._playing:
            self.jobs.start(
                "pause", lambda _: time.sleep(self.pause), lambda _: self._advance(), self.fail
            )
        super().deliver(scene)

    def fail(self, problem: str) -> None:
        self._set_playing(False)
        super().fail(problem)
