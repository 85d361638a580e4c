"""Write methods.md and api.md's options from their declarations: python docs/make_methods.py"""

from collections.abc import Iterable
from pathlib import Path

import kdash.criteria  # noqa: F401  (fills the registry)
from kdash.core.algorithm import ALGORITHMS, Algorithm
from kdash.core.options import OPTIONS, MethodOptions, Option
from kdash.core.registry import CRITERIA, Criterion, by_family
from kdash.core.text import doi_address
from kdash.engine.plan import DEFAULT_CRITERIA

HERE = Path(__file__).parent
MARK = "<!-- options -->\n"

INTRODUCTION = """\
# Methods

<!-- Written by docs/make_methods.py from the registry. Edit the method's declaration instead. -->

Name algorithms with `algorithms=` and criteria with `criteria=`; `criteria="all"` runs every one
that applies. The default run shows {defaults}. A method that does not apply, or fails, abstains
with its reason in `result.picks` and stops no other. [The verdict](verdict.md) is not a vote among
these methods, and [simulations](simulations.md) show how often some of them are right.

**Notation.** n rows and p columns. Cluster r has n_r rows, centroid c_r and scatter SS_r about it.
W_k is the sum of SS_r over k clusters, and T = W_1. ℓ is a mixture's log-likelihood and ν its
number of free parameters. Ties go to the smaller k, unless the rule says otherwise.
Rows labelled −1 are not scored.

**Says 1?** tells whether the method can answer "no clusters". One that cannot is no evidence that
clusters exist.

**Checked against** names the other implementation whose numbers kdash's tests reproduce: {checked}
of the {total} methods have one. A dash means there was none, and the method is tested on a case
worked out on paper or on data where it is known to work. Formulas follow books and reviews where
the original paper was not at hand. A bracket says if only a part was compared.

**Left out.** NIFTI (Jonnalagadda & Srinivasan 2009), whose full definition was not at hand; and the
mixture sieve (Genovese & Wasserman 2000), which lets k grow with n to estimate a density, and has
no rule for reading k from a table.
"""


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(_cell, line))} |\n" for line in lines)


def _cell(text: str) -> str:
    return text.replace("|", r"\|").replace("*", r"\*") or "–"


def _title(method: Algorithm | Criterion) -> str:
    link = f" [DOI]({doi_address(method.doi)})" if method.doi else ""
    return f"<b>{method.label}</b><br>`{method.name}`<br>{method.cite}{link}"


def _algorithm_row(algorithm: Algorithm) -> list[str]:
    works_on = "any metric" if algorithm.uses_distances else "coordinates"
    return [_title(algorithm), algorithm.summary, works_on, algorithm.misleads, algorithm.checked]


def _criterion_row(criterion: Criterion) -> list[str]:
    rows = criterion.sample_rows
    return [
        _title(criterion),
        criterion.formula + (f".<br>Above {rows:,} rows it uses a sample" if rows else ""),
        criterion.reading,
        "yes" if criterion.answers_one else "no",
        criterion.misleads,
        ". ".join(filter(None, [criterion.checked, criterion.versus_r])),
    ]


def _option_row(option: Option) -> list[str]:
    methods = [*ALGORITHMS.values(), *CRITERIA.values()]
    users = ", ".join(f"`{method.name}`" for method in methods if option in method.options)
    return [*_option_cells(option), users]


def _option_cells(option: Option) -> list[str]:
    choices = ", ".join(f"`{choice!r}`" for choice in option.choices)
    meaning = f"{option.help} One of {choices}." if choices else option.help
    return [f"`{option.name}`", f"`{option.default!r}`", meaning]


def render() -> str:
    methods = [*ALGORITHMS.values(), *CRITERIA.values()]
    introduction = INTRODUCTION.format(
        defaults=", ".join(f"`{name}`" for name in DEFAULT_CRITERIA),
        checked=sum(bool(method.checked) for method in methods),
        total=len(methods),
    )
    sections = {}
    for family, algorithms in by_family(ALGORITHMS.values()).items():
        sections[f"Algorithms: {family}"] = _table(
            ["Algorithm", "What it does", "Works on", "When it misleads", "Checked against"],
            map(_algorithm_row, algorithms),
        )
    for family, criteria in by_family(CRITERIA.values()).items():
        sections[f"Criteria: {family}"] = _table(
            ["Criterion", "Formula", "Rule", "Says 1?", "When it misleads", "Checked against; R"],
            map(_criterion_row, criteria),
        )
    of_methods = {name: OPTIONS[name] for name in MethodOptions.__annotations__}
    sections["Options of methods"] = _table(
        ["Option", "Default", "Meaning", "Used by"], map(_option_row, _by_name(of_methods))
    )
    return introduction + "".join(f"\n## {title}\n\n{table}" for title, table in sections.items())


def _by_name(registry: dict) -> list:
    # The order of declaration depends on which module was imported first.
    return [registry[name] for name in sorted(registry)]


def pages() -> dict[Path, str]:
    general = [o for name, o in OPTIONS.items() if name not in MethodOptions.__annotations__]
    table = _table(["Option", "Default", "Meaning"], map(_option_cells, general))
    before, _, after = (HERE / "api.md").read_text(encoding="utf-8").split(MARK)
    api = MARK.join([before, f"\n{table}\n", after])
    return {HERE / "methods.md": render(), HERE / "api.md": api}


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
