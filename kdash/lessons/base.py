"""What all lessons share: settings go in, a scene comes out, and the screen follows it."""

import re
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, ClassVar, Protocol, TypeVar

import panel as pn
import panel_material_ui as pmui
import param
from panel.viewable import Viewable
from param.parameterized import Event

from kdash.core.text import escape
from kdash.engine.runner import Runner
from kdash.errors import DataError, unknown_name
from kdash.lessons import layout
from kdash.ui.components.page import column, framed, html
from kdash.ui.jobs import Host, Jobs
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


S = TypeVar("S", bound=Scene)
P = TypeVar("P", bound=Step)
_FIRST_SENTENCE = re.compile(r".*?\.(?= |$)")


class Screen(pn.viewable.Viewer):
    """Shows inline in a notebook, or in a browser through `show()`."""

    title: ClassVar[str]

    def __init__(self, **settings: object) -> None:
        super().__init__(**settings)
        layout.prepare_notebook()

    def body(self) -> Viewable:
        """The content without a frame, to put in a page."""
        raise NotImplementedError

    def show(
        self, title: str = "kdash", port: int = 0, open: bool = True, **server: Any
    ) -> Listener:
        """Serve a copy to each visitor. It listens on loopback unless given an `address`."""

        def copy() -> Viewable:
            return layout.window(self.title, type(self)(**self.param.values()).body(), {})

        return start({"/": copy}, title=title, port=port, show=open, **server)

    def __panel__(self) -> Viewable:
        return framed(self.body())


class Lesson(Screen, Computed[S]):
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

    def __init__(self, **settings: object) -> None:
        if unknown := [name for name in settings if name not in type(self).param]:
            raise unknown_name("setting", unknown[0], self._names())
        super().__init__(**settings)
        self.host, self.jobs = Host.current(), Jobs()
        self._scene: S | None = None
        self._notice = layout.notice_box()
        self.layout = column(
            layout.heading(self.question, self.idea),
            layout.toolbar(*self.controls()),
            self.pictures(),
            self._notice,
            html(layout.suggestions(self.tries), layout.CSS),
        )
        self.param.watch(self._on_change, self._names())
        if self.host.document is not None:
            self.host.document.on_session_destroyed(lambda context: self.jobs.close())
        self.recompute()

    def controls(self) -> list[Viewable]:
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

    def body(self) -> Viewable:
        return self.layout

    @classmethod
    def _names(cls) -> list[str]:
        return [name for name in cls.param if name not in Lesson.param]

    def _set_k(self, k: int) -> None:
        """For a click on a curve, which can fall beside the range of a lesson's k."""
        self.param.k.set_in_bounds(self, k)

    def _on_change(self, *events: Event) -> None:
        self.recompute()

    def inputs(self) -> tuple[object, ...]:
        return tuple(self.settings().values())

    def work(self) -> Callable[[Runner], S | Iterator[S]]:
        return partial(self.compute, **self.settings())

    def deliver(self, scene: S) -> None:
        self._scene = scene
        super().deliver(scene)
        self.host.push(self.layout)

    def show_status(self) -> None:
        self._notice.css_classes = ["busy"] * self.jobs.running(self)
        if text := self.problem or (self._scene.notice if self.current and self._scene else ""):
            markup = _FIRST_SENTENCE.sub(r"<b>\g<0></b>", escape(text), count=1)
            self._notice.object = f'<p role="status">{markup}</p>'


class Played(Lesson[P]):
    """A lesson that unfolds in steps until its scene is `finished`. Other settings restart it."""

    pause: ClassVar[float] = 0.0  # seconds for which a step stays on screen

    step = param.Integer(0, bounds=(0, None))

    def __init__(self, **settings: object) -> None:
        self._playing = False
        self._play = layout.button("Play", self._toggle, variant="contained", width=104)
        self._next = layout.button("Step", self._advance)
        super().__init__(**settings)

    def player(self) -> list[pmui.Button]:
        return [self._play, self._next]

    def _toggle(self) -> None:
        self._set_playing(not self._playing)
        if self._playing:
            finished = self._scene is not None and self._scene.finished and self.step > 0
            self.step = 0 if finished else self.step + 1

    def _advance(self) -> None:
        self.step += 1

    def _set_playing(self, playing: bool) -> None:
        self._playing = playing
        self.jobs.cancel("pause")
        self._play.label = "Pause" if playing else "Play"

    def _on_change(self, *events: Event) -> None:
        self.jobs.cancel("pause")
        if all(event.name != "step" for event in events):
            with param.parameterized.discard_events(self):
                self.step = 0
        self.recompute()

    def deliver(self, scene: P) -> None:
        self._next.disabled = scene.finished
        self._set_playing(self._playing and not scene.finished and self._watched())
        if scene.finished:
            self._play.label = "Play again"
        elif self._playing:
            self.jobs.start(
                "pause", lambda _: time.sleep(self.pause), lambda _: self._advance(), self.fail
            )
        super().deliver(scene)

    def _watched(self) -> bool:
        """A session outlives its window by many seconds, which playing on would waste."""
        document = self.host.document
        return document is None or document.session_context.session.connection_count > 0

    def fail(self, problem: str) -> None:
        self._set_playing(False)
        super().fail(problem)
