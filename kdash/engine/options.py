"""Sorts the keywords of `analyze` into how to prepare, what to compute and how to run."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import kdash.criteria  # noqa: F401  (fills the registry)
from kdash.algorithms.choice import resolve_algorithms, with_implied
from kdash.core.registry import CRITERIA, OPTIONS
from kdash.core.spec import Spec
from kdash.data import DataOptions
from kdash.data.options import own_copy
from kdash.errors import DataError, unknown_name

DATA_OPTIONS = tuple(field.name for field in dataclasses.fields(DataOptions))
SPEC_OPTIONS = tuple(field.name for field in dataclasses.fields(Spec) if field.name != "options")
RUN_OPTIONS = ("n_jobs", "executor", "cache")


def split_options(options: Mapping[str, Any]) -> tuple[DataOptions, Spec, dict[str, Any]]:
    """How to prepare the data, what to compute, and the keywords of the Runner."""
    known = [*DATA_OPTIONS, *SPEC_OPTIONS, *RUN_OPTIONS, *OPTIONS]
    for name in options:
        if name not in known:
            raise unknown_name("option", name, known)

    def given(names: Any) -> dict[str, Any]:
        return {name: options[name] for name in names if options.get(name) is not None}

    general = given(SPEC_OPTIONS)
    if "algorithms" in general:
        general["algorithms"] = resolve_algorithms(general["algorithms"])
    if "criteria" in general:
        general["criteria"] = _resolve_criteria(general["criteria"])
    of_methods = {
        name: OPTIONS[name].checked(own_copy(value)) for name, value in given(OPTIONS).items()
    }
    general["algorithms"] = with_implied(general.get("algorithms"), of_methods)
    spec = Spec(**general, options=of_methods)
    return DataOptions(**given(DATA_OPTIONS)), spec, given(RUN_OPTIONS)


def joined_options(data_options: DataOptions, spec: Spec) -> dict[str, Any]:
    """The keywords of `analyze` that ask for these, leaving out those at their defaults."""
    values = {**vars(data_options), **vars(spec), **spec.options}
    defaults = {**vars(DataOptions()), **vars(Spec())}
    defaults.update((name, option.default) for name, option in OPTIONS.items())
    del values["options"]
    return {
        name: value
        for name, value in values.items()
        if type(value) is not type(defaults[name]) or value != defaults[name]
    }


def _resolve_criteria(criteria: Any) -> tuple[str, ...]:
    names = [criteria] if isinstance(criteria, str) else list(criteria)
    if not names:
        raise DataError("criteria is empty: name at least one, or leave the option out.")
    if "all" in names:
        return tuple(CRITERIA)
    for name in names:
        if name not in CRITERIA:
            raise unknown_name("criterion", name, CRITERIA)
    return tuple(dict.fromkeys(names))
