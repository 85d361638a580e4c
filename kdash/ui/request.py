"""What is to be analysed, and how."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from kdash.core.options import OPTIONS, ReadingOptions
from kdash.data import Dataset, Source, Upload, prepare, read
from kdash.data.examples import EXAMPLES
from kdash.data.readers.source import Data
from kdash.engine.analysis import Analysis
from kdash.engine.options import DATA_OPTIONS, RUN_OPTIONS, split_options
from kdash.engine.run import stream
from kdash.engine.runner import Runner
from kdash.errors import unknown_name
from kdash.large.analysis import in_memory
from kdash.large.table import is_large, runner_for
from kdash.result import Result

_READING = ReadingOptions.__annotations__
_CHOOSING_ROWS = (
    "sheet",
    "header",
    "cluster",
    "series",
)  # under another value, row 5 is another row


@dataclass(frozen=True, eq=False)
class Request:
    """Data and the keywords of `analyze`. `source` and `dataset` save doing a step twice."""

    data: Data
    options: Mapping[str, Any] = field(default_factory=dict)
    example: str | None = None  # its name, if the data is a built-in example
    source: Source | None = None
    dataset: Dataset | None = None
    token: object = field(default_factory=object)  # stands for the data, without holding it

    @classmethod
    def of(cls, result: Result) -> Request:
        """The request that gives this result."""
        dataset = result.dataset
        # Segments may rest on another scaling than their options give.
        prepared = None if result.kind else dataset
        return cls(dataset.source, result.options, source=dataset.source, dataset=prepared)

    def changed(self, changes: Mapping[str, object]) -> Request:
        """The same data under other options. None restores an option's default."""
        kept = _for_other_rows(self.options) if self._moves_rows(changes) else self.options
        merged = {**kept, **changes}
        return replace(
            self,
            options={name: value for name, value in merged.items() if value is not None},
            source=self.source if changes.keys().isdisjoint(_READING) else None,
            dataset=self.dataset if changes.keys().isdisjoint(DATA_OPTIONS) else None,
        )

    @property
    def general_options(self) -> dict[str, object]:
        """The options that still make sense for another table."""
        general = self.options.keys() - set(DATA_OPTIONS) | {"text_model"}
        return _for_other_rows({n: v for n, v in self.options.items() if n in general})

    @property
    def table(self) -> tuple[Hashable, ...]:
        """Equal for requests, once read, in which a row's position means the same row."""
        assert self.source is not None
        turned = self.options.get("cluster") == "columns"
        return (
            self.example or self.token,
            self.source.sheet,
            self.source.has_header,
            turned or self._reshaped,
        )

    @property
    def _reshaped(self) -> bool:
        """Whether series or samples have become the rows."""
        original = self.dataset and self.dataset.source.original
        return bool(self.dataset and original and len(original.table) != len(self.dataset.table))

    @property
    def uploaded(self) -> bool:
        return isinstance(self.data, Upload)

    def prepared(self) -> Request:
        data_options = split_options(self.options)[0]
        source = self.source or read(self.data, data_options)
        return replace(self, source=source, dataset=self.dataset or prepare(source, data_options))

    def run(self, runner: Runner) -> Iterator[tuple[Request, Analysis]]:
        """Ever fuller stages of the analysis, each with this request as read and prepared."""
        prepared = self.prepared()
        assert prepared.dataset is not None
        for analysis in stream(prepared.dataset, split_options(self.options)[1], runner):
            yield prepared, analysis

    def _moves_rows(self, changes: Mapping[str, object]) -> bool:
        for name in changes.keys() & _CHOOSING_ROWS:
            default = OPTIONS[name].default
            as_now = [self.options.get(name, default)]
            if name == "sheet" and self.source is not None:
                as_now.append(self.source.sheet)
            if name == "cluster" and as_now != ["columns"] and not self._reshaped:
                as_now = ["auto", "rows"]
            if (default if changes[name] is None else changes[name]) not in as_now:
                return True
        return False


def describes_table(option: str) -> bool:
    """Whether a keyword of `analyze` means something for one table only."""
    return option in DATA_OPTIONS or (option in OPTIONS and OPTIONS[option].of_table)


def _for_other_rows(options: Mapping[str, object]) -> dict[str, object]:
    kept = {n: v for n, v in options.items() if not (n in OPTIONS and OPTIONS[n].of_table)}
    algorithms = split_options({"algorithms": kept.get("algorithms")})[1].algorithms
    if any(not algorithm.refits for algorithm in algorithms or ()):
        del kept["algorithms"]  # ready labels belong to these very rows
    return kept


def example_request(name: str | None, options: Mapping[str, object]) -> Request:
    """A built-in example; by default the first."""
    name = name or next(iter(EXAMPLES))
    if name not in EXAMPLES:
        raise unknown_name("example", name, EXAMPLES)
    return Request(EXAMPLES[name].load(), options, example=name)


type Opened = Data | Result | Request | None  # what a dashboard starts on


def first_request(data: Opened, options: Mapping[str, object]) -> Request:
    """What `explore` or `serve` was called with, read and prepared so that bad input raises."""
    reading, spec, running = split_options(options)
    options = {name: value for name, value in options.items() if name not in RUN_OPTIONS}
    if isinstance(data, Result):
        data = Request.of(data)
    elif not isinstance(data, Request):
        if data is not None and is_large(data):
            data = in_memory(data, reading, spec, runner_for(data, running))
        data = example_request(None, {}) if data is None else Request(data)
    return data.changed(options).prepared()
