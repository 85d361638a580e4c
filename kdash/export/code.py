"""Python code that gives the labels again."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from kdash.core.algorithm import Algorithm
from kdash.core.options import OPTIONS, SegmentOptions
from kdash.core.registry import CRITERIA
from kdash.data import Dataset
from kdash.data.examples import EXAMPLES
from kdash.engine.partition import Partition
from kdash.verdict.segments import wanted_ks

_LINE = 88
# Values per row are data, which the code must not carry.
_PER_ROW = ("truth", "annotation")
_OF_SEGMENTS = ("segments", "k", "k_min", "k_max")


class _NotLiteral(Exception):
    """The value cannot be written as code, so it is left to a variable."""


def python_code(shown: Partition, rows: bool = True) -> str:
    """A script that ends with `labels`. What it cannot spell out, it names in a comment.

    Unless `rows`, that includes the options which name rows or hold their values.
    """
    analysis = shown.analysis
    data, needed = _data(analysis.dataset)
    arguments, options, function = [data], analysis.options, "analyze"
    if analysis.spec.segments and options.keys() <= {
        *_OF_SEGMENTS,
        *SegmentOptions.__annotations__,
    }:
        ks, function = wanted_ks(analysis.spec), "segment"
        options = {name: value for name, value in options.items() if name not in _OF_SEGMENTS}
        arguments.append(f"k={ks[0] if len(ks) == 1 else (ks[0], ks[-1])}")
    for name, value in options.items():
        try:
            arguments.append(f"{name}={_option(name, value, rows)}")
        except _NotLiteral:
            arguments.append(f"{name}={name}")
            needed.append(name)
    call = f"result = kdash.{function}({', '.join(arguments)})"
    if len(call) > _LINE:
        call = f"result = kdash.{function}(\n" + "".join(f"    {a},\n" for a in arguments) + ")"
    own = analysis.spec.k or (analysis.verdict.unasked or analysis.verdict).answer.k
    if (k := analysis.verdict.answer.k) != own:
        call += f".at({k})"
    lines = ["import kdash", ""]
    lines += [f"# Define `{name}` first, as you gave it to kdash." for name in needed]
    lines += [call, f"labels = {_labels(shown)}"]
    if shown.names:
        names = {int(cluster): shown.name(cluster) for cluster in np.unique(shown.on_table)}
        lines.append(f"names = labels.map({names!r})")
    return "\n".join(lines) + "\n"


def _data(dataset: Dataset) -> tuple[str, list[str]]:
    """The expression for the data, and the variables it needs. A file goes by its name alone."""
    examples = {example.title: name for name, example in EXAMPLES.items()}
    if dataset.path is None and dataset.name in examples:
        return f"kdash.example({examples[dataset.name]!r})", []
    if dataset.path is None and dataset.name == "data":
        return "data", ["data"]
    return repr(dataset.name), []


def _labels(shown: Partition) -> str:
    analysis, algorithm = shown.analysis, shown.algorithm
    if shown.is_verdict:
        return "result.labels"
    if algorithm is not None:
        swept = algorithm in [own.name for own in analysis.spec.algorithms or ()]
        holder = "result" if swept else f"kdash.extend(result, {algorithm!r})"
        return f"{holder}.partition({shown.k}, {algorithm!r})"
    if shown.answer is not None:
        return f"result.alternatives[{analysis.verdict.alternatives.index(shown.answer)}].labels"
    return f"result.partition({shown.k})"


def _option(name: str, value: object, rows: bool) -> str:
    if (
        name in _PER_ROW or (name in OPTIONS and OPTIONS[name].of_table and not rows)
    ) and not pd.api.types.is_scalar(value):
        raise _NotLiteral
    if name == "criteria" and isinstance(value, tuple) and set(value) == set(CRITERIA):
        return "'all'"
    return repr(_plain(value))


def _plain(value: object) -> object:
    """The value in built-in types, whose repr is code whatever text they hold."""
    if isinstance(value, Algorithm) and not value.identity:
        return value.name
    if isinstance(value, np.generic):
        value = value.item()
    if type(value) in (bool, int, str) or (type(value) is float and math.isfinite(value)):
        return value
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, tuple) and not any(isinstance(item, Algorithm) for item in value):
        return tuple(map(_plain, value))
    if isinstance(value, tuple | list | np.ndarray | pd.Index):
        return [_plain(item) for item in value]
    raise _NotLiteral
