"""Sorts the keywords of `analyze` into how to prepare, what to compute and how to run."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, cast

import kdash.criteria  # noqa: F401  (fills the registry)
from kdash.algorithms.choice import resolve_algorithms, with_implied
from kdash.core.options import MAX_K, OPTIONS, RunOptions, SearchOptions, TableOptions, check_whole
from kdash.core.registry import CRITERIA
from kdash.core.study import Spec
from kdash.data import DataOptions
from kdash.data.options import own_copy
from kdash.errors import DataError, unknown_name

DATA_OPTIONS, SPEC_OPTIONS, RUN_OPTIONS = (
    tuple(group.__annotations__) for group in (TableOptions, SearchOptions, RunOptions)
)


def split_options(options: Mapping[str, Any]) -> tuple[DataOptions, Spec, RunOptions]:
    """How to prepare the data, what to compute, and the keywords of the Runner."""
    check_names(options, OPTIONS)

    def given(names: Iterable[str]) -> dict[str, Any]:
        return {name: options[name] for name in names if options.get(name) is not None}

    general = given(SPEC_OPTIONS)
    if "algorithms" in general:
        general["algorithms"] = resolve_algorithms(general["algorithms"])
    if "criteria" in general:
        general["criteria"] = _resolve_criteria(general["criteria"])
    others = (name for name in OPTIONS if name not in (*DATA_OPTIONS, *SPEC_OPTIONS, *RUN_OPTIONS))
    of_methods = {name: OPTIONS[name].checked(own_copy(v)) for name, v in given(others).items()}
    general["algorithms"] = with_implied(general.get("algorithms"), of_methods)
    running = cast(RunOptions, given(RUN_OPTIONS))
    return DataOptions(**given(DATA_OPTIONS)), Spec(**general, options=of_methods), running


def segment_keywords(k: object) -> dict[str, Any]:
    """The keywords of `analyze` for a number of segments, or for a range of them."""
    if not isinstance(k, tuple | list | range):
        check_whole("k", k, 2, MAX_K)
        return {"segments": True, "k": k}
    if not (len(k) == 2 or (isinstance(k, range) and len(k))):
        raise DataError(f"k must be a number, or the least and the most as in (3, 6), not {k!r}.")
    check_whole("The least k", k[0], 2, MAX_K)
    check_whole("The most k", k[-1], k[0], MAX_K)
    return {"segments": True, "k_min": k[0], "k_max": k[-1]}


def check_names(given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise unknown_name("option", name, known)


def joined_options(data_options: DataOptions, spec: Spec) -> dict[str, Any]:
    """The keywords of `analyze` that ask for these, leaving out those at their defaults."""
    values = {**vars(data_options), **vars(spec), **spec.options}
    defaults = {name: option.default for name, option in OPTIONS.items()}
    del values["options"]
    return {
        name: value
        for name, value in values.items()
        if type(value) is not type(defaults.get(name)) or value != defaults.get(name)
    }


def _resolve_criteria(criteria: str | Iterable[str]) -> tuple[str, ...]:
    names = [criteria] if isinstance(criteria, str) else list(criteria)
    if not names:
        raise DataError("criteria is empty: name at least one, or leave the option out.")
    if "all" in names:
        return tuple(CRITERIA)
    for name in names:
        if name not in CRITERIA:
            raise unknown_name("criterion", name, CRITERIA)
    return tuple(dict.fromkeys(names))
