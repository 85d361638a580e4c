"""Choosing whom to compare: algorithms, and labels from a file."""

from typing import Any

import panel as pn
import panel_material_ui as pmui
import param

from kdash.core.registry import Algorithm
from kdash.data import Upload
from kdash.data.limits import MAX_UPLOAD_BYTES
from kdash.engine.on_demand import known_algorithms
from kdash.engine.runner import Runner
from kdash.plots.geometry.contest import usual_contenders
from kdash.plots.geometry.uploaded import uploaded_labels
from kdash.plots.text import escape
from kdash.ui.state import State
from kdash.ui.theme import html
from kdash.ui.view import View


class Entrants(View):
    follows = ("result",)

    chosen = param.List([], doc="Names of algorithms, and Algorithms for uploaded labels.")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._uploaded: dict[str, Algorithm] = {}
        self._source: Any = None  # the table that the uploaded labels belong to
        self._usual: list[str] = []
        self.choice = pmui.MultiChoice(
            label="Algorithms to compare",
            solid=False,
            visual_size="small",
            margin=0,
            sizing_mode="stretch_width",
            styles={"min-width": "0"},
        )
        self.upload = pmui.FileInput(
            label="Upload labels",
            uploaded_label="Upload labels",
            description="A table with a column of labels per solution, in the order of your rows "
            "or with their ID column.",
            variant="outlined",
            size="small",
            max_file_size=MAX_UPLOAD_BYTES,
            width=150,
            align="center",
            margin=(0, 0, 0, 12),
        )
        self.problem = html(visible=False, margin=(6, 0, 0, 0))
        self.choice.param.watch(lambda event: self._announce() if self.by_user else None, "value")
        self.upload.param.watch(self._on_upload, "value")
        bar = pn.Row(self.choice, self.upload, sizing_mode="stretch_width")
        self.layout = pn.Column(bar, self.problem, sizing_mode="stretch_width", margin=(8, 0, 0, 0))

    def refresh(self, changed: set[str]) -> None:
        result = self.state.result
        self.upload.disabled = result is None
        if result is None:
            return
        if result.dataset.source is not self._source:
            self._source, self._uploaded = result.dataset.source, {}
            self._complain("")
        usual, before = usual_contenders(result), self._usual
        self._usual = usual
        self._offer(self.choice.value if usual == before else [*usual, *self._uploaded])

    def enter(self, upload: Upload) -> None:
        """Add the labels in a file to the comparison. They do not change the verdict."""
        result = self.state.result

        def work(tasks: Runner) -> list[Algorithm]:
            return uploaded_labels(result, tasks, upload)

        def add(algorithms: list[Algorithm]) -> None:
            if self.state.result is not None and result.dataset.source is self._source:
                self._uploaded |= {algorithm.name: algorithm for algorithm in algorithms}
                self._offer([*self.choice.value, *(algorithm.name for algorithm in algorithms)])

        self._complain("")
        self.state.jobs.keep_private()
        self.state.jobs.start(self, work, add, self._complain, "Reading labels")

    def _offer(self, wanted: list[str]) -> None:
        known = {**known_algorithms(self.state.result), **self._uploaded}
        options = {escape(each.label, html=False): name for name, each in known.items()}
        with self.writing():
            kept = [name for name in dict.fromkeys(wanted) if name in known]
            self.choice.options = options  # first, or the browser may drop a value it does not know
            self.choice.value = kept
        self._announce()

    def _announce(self) -> None:
        chosen = [self._uploaded.get(name, name) for name in self.choice.value]
        if chosen != self.chosen:
            self.chosen = chosen

    def _on_upload(self, event: Any) -> None:
        if event.new is not None:
            upload = Upload(self.upload.filename, event.new)
            self.upload.clear()
            self.enter(upload)

    def _complain(self, problem: str) -> None:
        markup = f"<p role='alert'><b>The labels were not added.</b> {escape(problem)}</p>"
        self.problem.param.update(object=markup if problem else "", visible=bool(problem))
