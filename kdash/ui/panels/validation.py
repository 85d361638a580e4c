"""Whether the user's own clusters hold."""

import pandas as pd
import param

from kdash.core.text import sentences, shorten
from kdash.data.preparation.roles import with_role
from kdash.diagnostics.validation import Validation, validation
from kdash.engine.partition import Partition
from kdash.errors import NotApplicable
from kdash.ui.components.fields import Field, numeral, text
from kdash.ui.components.forms import Sheet
from kdash.ui.panels.base import Panel


class ValidationView(Panel[Validation]):
    title = "Do your clusters hold?"
    hint = "Each is held against its neighbours, and searched for groups within."
    savable = False

    uploaded: dict[str, pd.Series] = param.Dict({}, allow_refs=True, doc="By the table's rows.")
    chosen: str | None = param.Parameter(doc="By default the latest upload.")

    def show_status(self) -> None:
        super().show_status()
        if self.state.result is not None:
            labels: dict[str | None, str] = {None: "Choose labels…"}
            labels |= {name: name for name in self._labellings()}
            self.offer("chosen", "Labels to validate", labels, self._name)

    def compute(self, shown: Partition) -> Validation:
        if (name := self._name) is None:
            raise NotApplicable("Upload labels above, or choose a column of your table.")
        return validation(shown.analysis, self._labellings()[name])

    def draw(self, found: Validation) -> None:
        lines: list[list[Field | str]] = [
            [
                shorten(cluster),
                numeral(f"{line['rows']:,}"),
                text(line["verdict"], "strong unbroken"),
                text(f"{line['own']} (overlap {line['overlap']:.2f})", "unbroken"),
                line["reason"],
            ]
            for cluster, line in found.clusters.iterrows()
        ]
        self.card.caption = sentences(f"{found.headline}.", found.reason)
        self.put(Sheet().fill(["Cluster", "Rows", "Verdict", "kdash's nearest", "Why"], lines))

    @property
    def _name(self) -> str | None:
        known = self.chosen in self._labellings()
        return self.chosen if known else next(reversed(self.uploaded), None)

    def _labellings(self) -> dict[str, pd.Series]:
        dataset = self.analysis.dataset
        aside = [*with_role(dataset.roles, "truth"), *with_role(dataset.roles, "annotation")]
        own = {str(name): dataset.table[name] for name in aside if name in dataset.table}
        return own | self.uploaded
