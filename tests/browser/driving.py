"""Starting a server, and using its pages as a visitor would."""

import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat
from playwright.sync_api import expect

from kdash.cli import GC_THRESHOLD

ROOT = Path(__file__).parents[2]
PATIENCE_MS = 60_000
_AS_THE_COMMAND = f"import gc; gc.set_threshold({GC_THRESHOLD}); "
_NOTEBOOK = "jupyterapp.shell.currentWidget"
_BLADES = """[...Bokeh.index.all_views()]
    .filter((view) => view.model.glyph?.type === "Patches" && view.plot_view.is_displayed)
    .filter((view) => view.plot_view.model.below[0]?.axis_label === "Silhouette width")
    .map((view) => view.glyph.data_size)"""
_HAS_DATA = """(el) => [...Bokeh.index.all_views()].some((view) =>
    view.glyph?.data_size > 1 && view.plot_view.el === el && view.has_finished())"""
expect.set_options(timeout=PATIENCE_MS)


def launch(playwright):
    """It reaches no other machine. Without a graphics card it is much faster not to emulate one."""
    closed = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    flags = ["--disable-gpu", "--no-proxy-server", closed]
    path = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    return playwright.chromium.launch(executable_path=path, args=flags)


@contextmanager
def listening(command, **popen):
    """Run `command(port)` for as long as the block lasts; gives its address and its process."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    process = subprocess.Popen([sys.executable, *command(port)], **{"cwd": ROOT, **popen})
    try:
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while not _accepts(port):
            assert process.poll() is None and time.monotonic() < deadline, "no server came up"
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}", process
    finally:
        process.terminate()
        process.wait()


def _accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def serving(arguments=""):
    """A dashboard. `arguments` is Python source for further arguments of `serve`."""
    program = "from kdash.ui.explorer import serve; serve(port={}, show=False, {})"
    return listening(lambda port: ["-c", _AS_THE_COMMAND + program.format(port, arguments)])


@contextmanager
def jupyter(folder, cells=None):
    """Jupyter, with its settings in `folder`; gives the address of a notebook of these cells.

    The same server has Notebook 7 at /notebooks/ in place of /lab/tree/.
    """
    if cells is not None:
        write_notebook(folder / "try.ipynb", cells)
    token = secrets.token_hex()
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--log-level=ERROR"),
        *("--LabApp.news_url=None", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        *("--LabApp.expose_app_in_browser=True", "--JupyterNotebookApp.expose_app_in_browser=True"),
    ]
    homes = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    env = {**os.environ, "PYTHONPATH": str(ROOT), "JUPYTER_TOKEN": token}
    env |= {name: str(folder / f".{name}") for name in homes}
    # Checking for a new build and looking for language servers each take seconds.
    page_config = folder / ".JUPYTER_CONFIG_DIR/labconfig/page_config.json"
    page_config.parent.mkdir(parents=True, exist_ok=True)
    page_config.write_text(json.dumps({"buildCheck": False}))
    startup = folder / ".IPYTHONDIR/profile_default/startup/gc_threshold.py"
    startup.parent.mkdir(parents=True, exist_ok=True)
    startup.write_text(_AS_THE_COMMAND)
    options.append("--LanguageServerManager.autodetect=False")

    def command(port):
        return ["-m", "jupyterlab", *options, f"--port={port}"]

    with listening(command, cwd=folder, env=env) as (url, _):
        yield f"{url}/lab/tree/try.ipynb?token={token}"


def write_notebook(path, cells):
    code = [nbformat.v4.new_code_cell(cell.strip()) for cell in cells]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=code, metadata=kernel), path)


class Visitor:
    """A browser window that collects what goes wrong, requests to other machines included."""

    def __init__(self, browser, url, width=1440, height=900):
        self.problems, self.sent = [], 0  # bytes, over WebSockets
        context = browser.new_context(viewport={"width": width, "height": height})
        context.set_default_timeout(PATIENCE_MS)
        self.page = context.new_page()
        self.page.on("pageerror", lambda error: self.problems.append(error.stack or str(error)))
        self.page.on("console", self._note)
        self.page.on("requestfailed", self._note_failure)
        self.page.on("websocket", lambda socket: socket.on("framesent", self._count))
        self.page.goto(url)

    def _count(self, frame):
        self.sent += len(frame)

    def _note_failure(self, request):
        if "NAME_NOT_RESOLVED" in request.failure:
            self.problems.append(f"outside request: {request.url}")

    def _note(self, message):
        if message.type == "error":
            self.problems.append(f"{message.text} {message.location.get('url', '')}")

    def card(self, title):
        """The card of this title, once it has finished computing."""
        card = self.page.get_by_role("region", name=title, exact=True).first
        expect(card).to_have_attribute("aria-busy", "false")
        return card

    def open_tab(self, title):
        tab = self.page.get_by_role("tab", name=title, exact=True).first
        tab.click()
        expect(tab).to_have_attribute("aria-selected", "true")

    def choose(self, label, option):
        """Pick an option of the drop-down with this label."""
        self.page.get_by_role("combobox", name=label, exact=True).first.select_option(option)

    def upload(self, name, content):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        self.page.locator("input[type=file]").first.set_input_files(file)

    def download(self, button):
        """The content of the file that clicking this locator downloads."""
        with self.page.expect_download() as started:
            button.click()
        return Path(started.value.path()).read_bytes()

    def settle(self):
        """Wait until there is a verdict and every card in sight is drawn."""
        expect(self.page.get_by_text(re.compile(r"^\w+ confidence$")).first).to_be_visible()
        expect(self.page.locator(".waiting")).to_have_count(0)
        expect(self.page.locator("[aria-busy=true]:visible")).to_have_count(0)
        expect(self.page.locator("progress")).to_have_count(0)

    def drag(self, card, *points):
        """Drag over a card's first figure, through points given as shares of its size."""
        canvas = card.locator("canvas:visible").first
        canvas.scroll_into_view_if_needed()
        box = canvas.bounding_box()
        path = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in points]
        self.page.mouse.move(*path[0])
        self.page.mouse.down()
        for point in path[1:]:
            self.page.mouse.move(*point, steps=3)
        self.page.mouse.up()

    def await_kernel(self):
        status = f"{_NOTEBOOK}?.sessionContext?.session?.kernel?.status"
        self.page.wait_for_function(f"window.jupyterapp && {status} === 'idle'")

    def run_cell(self, index):
        """Run a notebook's cell, and wait until it has finished."""
        self.await_kernel()
        self.page.evaluate(f"{_NOTEBOOK}.content.activeCellIndex = {index}")
        self.command("notebook:run-cell")

    def command(self, name):
        """One of Jupyter's, such as "docmanager:save". It returns when that has finished."""
        self.page.evaluate(f"jupyterapp.commands.execute({name!r}).then(() => {{}})")

    def expect_k(self, k):
        """The slider, the legend and the silhouette's blades agree on it."""
        expect(self.page.get_by_role("slider", name="Number of clusters")).to_have_value(str(k))
        clusters = self.page.get_by_title("Select these rows").filter(has_not_text="No cluster")
        expect(clusters).to_have_count(k)
        self.page.wait_for_function(
            f"k => k === 1 || {_BLADES}.every((count) => count === k)", arg=k
        )

    def expect_drawn(self, part):
        """A figure in this part of the page has been painted with some data."""
        figure = part.locator(".bk-Figure:visible").first
        self.page.wait_for_function(_HAS_DATA, arg=figure.element_handle())

    def fill(self, label, text):
        field = self.page.get_by_role("textbox", name=label).first
        field.clear()
        field.press_sequentially(text)  # as keys, which Jupyter could take for its shortcuts
        field.press("Enter")
