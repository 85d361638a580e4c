"""Who is in each cluster, as HTML: a card for each, and all of them side by side."""

from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np

from kdash.core.records import FEWEST_AVERAGED, NOISE
from kdash.core.text import amount, counted, escape, percent, sentences, shorten
from kdash.diagnostics.description import Description, Portrait, Trait
from kdash.engine.partition import Partition
from kdash.plots.theme import cluster_colour

_BARS = 6
_TABLE_COLUMNS = 7  # so many clusters fit across a printed page
_TABLE_LINES = 40  # of the clustered columns, and again of the annotations


def cards(described: Description, most: int | None = None, discreet: bool = True) -> str:
    """Of the first `most` clusters, and of the rows in none."""
    shown = described.shown
    if shown.k < 2:
        return ""
    clusters = [c for c in described.clusters if c < (most or shown.k)]
    drawn = "".join(_card(described, described.portrait(c, discreet), discreet) for c in clusters)
    rest = counted(shown.k - (most or shown.k), f"more {shown.noun}")
    key = "Bars show how much higher (right) or lower (left) its rows are than all others."
    return (
        f"<div class='cards'>{drawn}</div><p class='aside'>"
        f"{sentences(key * any(f.clustered for f in described.features), escape(described.scope))}"
        f"{f' <code>result.describe()</code> has {rest}.' * (shown.k > (most or shown.k))}</p>"
    )


def dot(cluster: int) -> str:
    return f"<i class='dot' style='background:{cluster_colour(cluster)}'></i>"


def legend(shown: Partition) -> str:
    entries = (f"<span>{dot(c)}{escape(shown.name(c))}</span>" for c in np.unique(shown.labels))
    return f"<div class='legend'>{''.join(entries)}</div>" * (shown.k > 1)


def _card(described: Description, portrait: Portrait, discreet: bool) -> str:
    cluster, rule = portrait.cluster, portrait.rule
    charted = cluster != NOISE and (portrait.rows >= FEWEST_AVERAGED or not discreet)
    facts = {
        "Rule": str(rule) + "." if rule else "",
        "Besides": portrait.annotations,
        "Typical": " ".join(f"“{text}”" for text in portrait.texts[:2]),
        "Trust": portrait.trust,
    }
    lines = "".join(f"<dt>{k}</dt><dd>{escape(text)}</dd>" for k, text in facts.items() if text)
    # The verdict's reasons, and labelled files, go by the number.
    number = f"<span class='aside'>no. {cluster} · </span>" * (cluster in described.shown.names)
    return (
        f"<article style='--own:{cluster_colour(cluster)}'><header><h3>{escape(portrait.name)}</h3>"
        f"<span>{number}<b>{percent(portrait.share)}</b> · {counted(portrait.rows, 'row')}</span>"
        f"</header><p>{escape(portrait.summary)}</p>"
        f"{_chart(described.chart(cluster, _BARS) if charted else ())}<dl>{lines}</dl></article>"
    )


def _chart(traits: Iterable[Trait]) -> str:
    lines = [
        f"<span title='{escape(trait.label)}'>{escape(trait.label)}</span><span class='track'><i "
        f"style='left:{50 + 50 * min(trait.effect, 0):.0f}%;width:{50 * abs(trait.effect):.0f}%'>"
        f"</i></span><b>{'mean ' * (trait.statistic == 'mean')}{escape(trait.value)}</b>"
        f"<span class='aside'>{escape(trait.overall)}</span>"
        for trait in traits
    ]
    heads = "".join(f"<small>{head}</small>" for head in ("", "", "Typical", "All rows"))
    return f"<div class='chart'>{heads}{''.join(lines)}</div>" * bool(lines)


def side_by_side(described: Description, discreet: bool) -> str:
    """The profile, in as many tables as it takes to fit a page."""
    profile, shown = described.profile(discreet), described.shown
    heads = [f"{dot(c)}{escape(shown.name(c))}" for c in described.clusters]
    lines, columns = [], profile.groupby(level="column", sort=False)
    # Of two categories, the first is the mirror image of the second.
    shares = profile.index.get_level_values("statistic").str.startswith("share of")
    mirrored = shares & (columns.cumcount(ascending=False) == 1) & (columns.cumcount() == 0)
    profile = profile[~mirrored.to_numpy()]
    aside = profile.index.get_level_values("column").isin(profile.attrs["annotations"])
    kept = profile.groupby(aside).head(_TABLE_LINES)
    for (column, statistic), values in kept.iterrows():  # type: ignore[misc]
        write = percent if statistic.startswith("share") else _telling_apart(values.to_numpy())
        what = f"<span class='aside'>{escape(shorten(statistic, 40))}</span>"
        label = f"{escape(shorten(column, 48))} {what}"
        lines.append([label, *("–" if np.isnan(v) else write(v) for v in values)])
    tables = (
        table(
            ["", *heads[start:stop], "All rows"],
            ([line[0], *line[1:-1][start:stop], line[-1]] for line in lines),
            "numbers",
        )
        for start, stop in stretches(len(heads), _TABLE_COLUMNS)
    )
    more = f"<p class='aside'>The most telling {len(kept)} of {len(profile):,} lines.</p>"
    scope = described.scope and f"<p class='aside'>{escape(described.scope)}</p>"
    return "".join(tables) + more * (len(kept) < len(profile)) + scope


def _telling_apart(values: np.ndarray) -> Callable[[float], str]:
    """With more digits where values differ by little of their size, as latitudes in a town do."""
    known = values[np.isfinite(values)]
    if not len(known) or not 0 < (spread := np.ptp(known)) < min(10, np.abs(known).max() / 10):
        return amount
    return f"{{:,.{min(10, 1 - int(np.floor(np.log10(spread))))}f}}".format


def stretches(count: int, most: int) -> list[tuple[int, int]]:
    """Of about equal length, and none longer than `most`."""
    edges = np.linspace(0, count, -(-count // most) + 1).round().astype(int).tolist()
    return list(pairwise(edges))


def table(header: list[str], rows: Iterable[list[str]], kind: str = "") -> str:
    """The cells are HTML already."""
    head = "".join(f"<th>{cell}</th>" for cell in header)
    body = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows)
    whole = f"<table class='{kind}'><thead><tr>{head}</tr></thead>{body}</table>"
    return f"<div class='scroll'>{whole}</div>"
