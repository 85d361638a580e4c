"""What holds a screen: a whole browser window, or a frame in a notebook or someone else's page."""

import asyncio
import secrets
from collections.abc import Callable, Mapping
from functools import partial

import panel as pn
import param
from bokeh.document import Document
from bokeh.model import Model
from panel.viewable import Viewable
from pyviz_comms import Comm

from kdash.plots import notebook
from kdash.ui.components.base import Column, Component, asset
from kdash.ui.host import OUTPUTS, Host

_PATIENCE = 3.0  # seconds. A notebook that is run without a browser may keep no later update.
_STILL_PAUSE = 0.5  # seconds, so that moving k does not rewrite a notebook at every step


class Anchor(Component):
    """Unseen. It keeps figures in the theme, shows a lost connection, and says when it is drawn."""

    still = param.String("", doc="The class of the stills that this screen replaces.")

    _esm = asset("anchor.js")

    def __init__(self, on_arrival: Callable[[], None] = lambda: None, **params: object) -> None:
        super().__init__(**params)
        self._on_arrival = on_arrival

    def _handle_msg(self, message: object) -> None:
        self._on_arrival()


def window(
    main: Column,
    sidebar: Viewable | None = None,
    header: Viewable | None = None,
    title: str = "kdash",
    links: Mapping[str, str] = {},
) -> pn.Template:
    """A whole page, with `links` from relative paths to their names in its header."""
    main.append(Anchor(styles={"position": "absolute"}))
    # The largest last, as Bokeh goes through all that it has for each one.
    roots = {"header": header, "sidebar": sidebar, "main": main}
    page = pn.Template(
        asset("window.html"), items={n: r for n, r in roots.items() if r is not None}
    )
    page.add_variable("app_favicon", "data:,")
    page.add_variable("heading", title)
    page.add_variable("links", links)
    page.add_variable("css", asset("theme.css", "window.css"))
    page.add_variable("present", [name for name, root in roots.items() if root is not None])
    return page


class Still:
    """What a saved notebook shows of a screen: plain HTML, which needs no kernel and no script."""

    def __init__(self, finish: Callable[[float], None]) -> None:
        """`finish` waits some seconds at most for work under way, before the still is displayed."""
        self.name = f"kdash-still-{secrets.token_hex(6)}"
        self._finish, self._markup = finish, ""
        self._loop: asyncio.AbstractEventLoop | None = None
        self._due: asyncio.TimerHandle | None = None

    def show(self, markup: str) -> None:
        self._markup = markup
        if self._due is not None:
            self._due.cancel()
        if self._loop is not None:
            self._due = self._loop.call_later(_STILL_PAUSE, self._publish, True)

    def display(self) -> None:
        if notebook.first_in_cell(self.name):
            self._finish(_PATIENCE)
            self._loop = Host.current().loop
            self._publish(False)

    def _publish(self, update: bool) -> None:
        advice = '<p style="opacity: 0.7"><i>Run this cell to use the controls.</i></p>'
        output = {"text/html": f'<div class="{self.name}">{self._markup}{advice}</div>'}
        where = {"display_id": self.name}
        notebook.shell().display_pub.publish(output, transient=where, update=update)


class Frame(Column):
    """A screen in kdash's theme. In a notebook it starts empty, beside its `still`.

    A notebook saves an output as it was first sent, and drops updates that come while it draws.
    So the screen is sent only once a browser says that it listens, and again after each reload.
    """

    css = asset("theme.css")

    def __init__(
        self,
        screen: Viewable,
        still: Still | None = None,
        on_shown: Callable[[bool], None] = lambda shown: None,
    ) -> None:
        self._on_shown = on_shown
        self._screen, self._still, self._host = screen, still, Host.current()
        self._anchor = Anchor(self._arrive, still=still.name if still else "")
        self._return_scripts: Callable[[], None] = lambda: None
        super().__init__(self._anchor, screen, sizing_mode="stretch_width")
        if self._host.document is None and notebook.shell() is not None:
            notebook.scripts()

    def _get_model(
        self,
        doc: Document,
        root: Model | None = None,
        parent: Model | None = None,
        comm: Comm | None = None,
    ) -> Model:
        self._on_shown(True)
        in_widget = pn.config.comms in ("vscode", "ipywidgets") and doc.session_context is None
        if (comm is not None or in_widget) and notebook.shell() is not None:
            if in_widget and notebook.first_in_cell("libraries"):
                self._return_scripts = notebook.lend_scripts()
            notebook.publish_scripts()
            if self._still is not None:
                self._still.display()
                self.objects = [self._anchor]
        return super()._get_model(doc, root, parent, comm)

    def _cleanup(self, root: Model | None = None) -> None:
        """The output has been cleared, so its views can rest."""
        super()._cleanup(root)
        self._on_shown(bool(self._models))

    def _arrive(self) -> None:
        if self._host.loop is None or Host.current().document is not None:
            return
        for root, (model, _) in self._models.items():
            OUTPUTS[model.document] = pn.state._views[root][3]
        _listen_on(self._host.loop)
        after_this_message = asyncio.get_running_loop().call_soon
        for objects in ([self._anchor], [self._anchor, self._screen]):
            after_this_message(self._host.soon, partial(setattr, self, "objects", objects))
        after_this_message(self._host.soon, self._return_scripts)


def _listen_on(loop: asyncio.AbstractEventLoop) -> None:
    """Have the comm of the message at hand deliver its further ones on this loop.

    JupyterLab gives each comm a thread, on which its messages would race with the kernel's updates.
    """
    kernel = notebook.shell().kernel
    comm = kernel.comm_manager.get_comm(kernel.get_parent()["content"]["comm_id"])
    if asyncio.get_running_loop() is not loop:
        comm.on_msg(partial(loop.call_soon_threadsafe, comm._msg_callback))
