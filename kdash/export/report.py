"""One HTML file that opens offline: first for the person who decides, then for who checks."""

import html
import json
from collections.abc import Callable

from bokeh.embed import json_item
from bokeh.resources import Resources

from kdash.core.text import escape, sentences, without_cells
from kdash.data.export import labelled_table
from kdash.diagnostics.description import Description
from kdash.engine.partition import Partition
from kdash.errors import DataError, NotApplicable
from kdash.export import cards, summary
from kdash.export.code import python_code
from kdash.export.figures import Figure, Pages, figures
from kdash.export.paragraph import methods_paragraph
from kdash.plots.live.base import patch
from kdash.verdict.records import Verdict

MAX_CELLS = 200_000  # of the table of rows: browsers crawl beyond this
_ROW_COLUMNS = 10  # across a printed page
_MOST_PAGES, _MOST_CARDS = 10, 80  # on the slider
_MEANINGS = {
    "natural": "These groups are really in the data: they were found, not imposed.",
    "reproducible": "The borders between these segments are drawn, not found, but fresh data "
    "would put them in nearly the same places.",
    "constructed": "These segments are one reasonable way to divide the rows. Fresh data could "
    "put the borders elsewhere, so keep them if they are useful, not because they are true.",
    "distinct": "Few rows lie between these groups: they were found, not imposed.",
    "overlapping": "These groups shade into each other, so rows near a border could go either way.",
    "none": "The rows look like one population. Any division of them is drawn, not found.",
    "undecided": "The criteria that were asked could not decide. This split is a convenience.",
}
_DOUBTS = {
    "high": "",
    "medium": "The evidence is fair, but not beyond doubt.",
    "low": "The evidence is thin: take this as a hypothesis.",
}


def report_html(shown: Partition, rows: bool = False) -> str:
    """The page. Unless `rows`, it holds no row's name or values."""
    analysis, pages = shown.analysis, _pages(shown)
    described = {k: Description(each, resampled=k == shown.k) for k, each in pages.items()}
    places, items = _figures(shown, pages, rows)
    notes = analysis.notes if rows else without_cells(analysis.notes)

    def paged(content: Callable[[Partition], str]) -> str:
        return _paged({k: content(each) for k, each in pages.items()}, shown.k)

    def compared(at: Partition) -> str:
        if at.k == 1:
            return "<p>With one cluster there is nothing to compare.</p>"
        return cards.side_by_side(described[at.k], discreet=not rows)

    title = f"{shown.noun.capitalize()}s in {escape(analysis.dataset.name)}"
    first = (
        f"<section class='first'><h1>{title}</h1>{summary.headline(analysis)}{_trust(shown)}"
        + paged(lambda at: _departure(at, shown) + cards.cards(described[at.k], discreet=not rows))
        + "</section>"
    )
    sections = {
        "Side by side": paged(compared),
        "The evidence": f"{summary.reasons(analysis)}<div class='figures'>{places}</div>",
        "What each criterion says": summary.picks(analysis),
        "What was done to the data": summary.bullets(notes),
        "Methods": paged(lambda at: f"<p>{escape(methods_paragraph(at))}</p>"),
        # `escape` would put invisible joiners into the code's strings.
        "To get these labels again": paged(
            lambda at: f"<pre>{html.escape(python_code(at, rows))}</pre>"
        ),
        f"Rows, at k = {shown.k}": _rows(shown) if rows else "",
    }
    body = "".join(f"<section><h2>{h}</h2>{part}</section>" for h, part in sections.items() if part)
    # Escaped, so that no text in a figure can end the script.
    drawn = json.dumps(items).replace("<", r"\u003c")
    bokeh = "\n".join(Resources(mode="inline", components=["bokeh"], log_level="warn").js_raw)
    return (
        "<!DOCTYPE html><html lang='en'><head><meta charset='utf-8'>"
        "<meta name='viewport' content='width=device-width, initial-scale=1'>"
        f"<link rel='icon' href='data:,'><title>{title}</title>"
        f"<style>{summary.asset('summary.css')}{summary.asset('report.css')}</style></head>"
        f"<body>{_slider(shown, pages)}<main class='kdash'>{first}{body}</main>"
        f"<script type='application/json' id='figures'>{drawn}</script>"
        f"<script>{bokeh}</script><script>{summary.asset('report.js')}</script></body></html>"
    )


def _pages(shown: Partition) -> Pages:
    """The partitions on the slider: the nearest k, while their cards are not too many."""
    analysis, algorithm = shown.analysis, shown.algorithm
    swept = analysis.verdict.partitions if algorithm is None else analysis.fit(algorithm).labels
    least = max(analysis.spec.k_min, 1 + analysis.spec.segments)
    ks = [k for k in swept if least <= k <= analysis.k_max and k != shown.k]
    count = min(_MOST_PAGES - 1, max(2, _MOST_CARDS // max(shown.k, 1)))
    near = sorted(ks, key=lambda k: abs(k - shown.k))[:count]
    pages = {k: Partition(analysis, swept[k], algorithm) for k in near} | {shown.k: shown}
    return dict(sorted(pages.items()))


def _paged(contents: dict[int, str], first: int) -> str:
    return "".join(
        f"<div data-k='{k}'{' hidden' * (k != first)}>{content}</div>"
        for k, content in contents.items()
    )


def _slider(shown: Partition, pages: Pages) -> str:
    ks = list(pages)
    return (
        f"<nav><label>Number of {shown.noun}s, k <input type='range' min='0' max='{len(ks) - 1}' "
        f"value='{ks.index(shown.k)}' data-ks='{ks}' autocomplete='off'"
        f"{' disabled' * (len(ks) < 2)}></label><output>{shown.k}</output>"
        f"<button hidden>Back to {shown.k}</button></nav>"
    )


def _trust(shown: Partition) -> str:
    verdict = shown.analysis.verdict
    onward = "Move the slider to see how a split would look." * verdict.found_none
    words = sentences(_meaning(verdict), shown.analysis.dataset.caveat, onward)
    return f"<p class='trust'><b>How far to trust it.</b> {escape(words)}</p>"


def _meaning(verdict: Verdict) -> str:
    if verdict.segment_kind in ("reproducible", "constructed"):
        return _MEANINGS[verdict.segment_kind]
    if verdict.unasked is not None or verdict.answer.kind == "convenience" or not verdict.tested:
        return verdict.answer.reason
    overlap = verdict.segment_kind is not None and verdict.structure != "distinct"
    return sentences(
        _MEANINGS[verdict.segment_kind or verdict.structure],
        _MEANINGS["overlapping"] * overlap,
        "There may be more of them than the range of k allowed." * verdict.at_least,
        _DOUBTS[verdict.confidence],
    )


def _departure(at: Partition, shown: Partition) -> str:
    if at.is_verdict:
        return ""
    by = f" by {at.analysis.label(at.algorithm)}" if at.algorithm else ""
    sentence = (
        f"This report shows k = {at.k}{by}, which was chosen in place of the verdict."
        if at is shown
        else f"You are looking at k = {at.k}{by}. The answer above is not about these {at.noun}s."
    )
    return f"<p class='chosen'>{escape(sentence)}</p>"


def _figures(shown: Partition, pages: Pages, rows: bool) -> tuple[str, list[dict[str, object]]]:
    """The figures' places in the page, and what Bokeh is to draw in each at each k."""
    places, items = [], []
    for number, (title, make) in enumerate(figures(shown, pages, rows).items()):
        try:
            figure = make()
        except (NotApplicable, DataError) as reason:
            caption = f"There is no such plot. {escape(reason)}"
        else:
            item = json_item(figure.drawn, f"figure{number}")
            item["doc"].pop("defs", None)  # Panel's models, which the page does not load
            turned = {k: _turned(figure, each) for k, each in pages.items()}
            items.append({**item, "pages": {k: events for k, (events, _) in turned.items()}})
            caption = _paged({k: words for k, (_, words) in turned.items()}, shown.k)
        places.append(
            f"<figure><h3>{title}</h3><div id='figure{number}'></div>"
            f"<figcaption>{caption}</figcaption></figure>"
        )
    return "".join(places), items


def _turned(figure: Figure, at: Partition) -> tuple[list[dict[str, object]] | None, str]:
    try:
        changes, words = figure.page(at)
    except (NotApplicable, DataError) as reason:
        return None, escape(reason)
    key = cards.legend(at) * figure.coloured
    return patch(changes), key + escape(sentences(figure.caption, words))


def _rows(shown: Partition) -> str:
    """In stretches of columns that fit a page, each led by the first column and the cluster."""
    dataset, labels = shown.analysis.dataset, shown.label_series()
    table = labelled_table(dataset, labels, shown.confidence_series(), shown.label_names)
    head = table.head(max(1, MAX_CELLS // table.shape[1])).astype(object)
    cells = head.where(head.notna(), "").map(escape).to_numpy()
    names, added = list(map(escape, table)), 3 if shown.names else 2
    own = range(1, len(names) - added)
    tables = []
    for start, stop in cards.stretches(len(own), _ROW_COLUMNS - 1 - added) or [(0, 0)]:
        chosen = [0, *own[start:stop], *range(own.stop, len(names))]
        tables.append(cards.table([names[i] for i in chosen], cells[:, chosen].tolist(), "rows"))
    more = f"<p>The first {len(head):,} of {dataset.size}.</p>"
    return more * (len(head) < max(len(table), dataset.source.sampled_from)) + "".join(tables)
