"""What `assign` and `validate` print."""

from pathlib import Path

from kdash.assignment.classifier import Batch
from kdash.cli.terminal import columns, pairs, plain, records, show
from kdash.core.text import counted, percent, sentences
from kdash.diagnostics.validation import Validation

_VERDICT_STYLES = {"holds": "green", "merge": "yellow", "split": "yellow"}


def batch_document(batch: Batch, changes: list[str]) -> dict[str, object]:
    *sizes, unassigned = batch.sizes["rows"].tolist()
    return {
        "rows": sum(sizes) + unassigned,
        "sizes": sizes,
        "unassigned": unassigned,
        "clusters": records(batch.sizes[:-1]),
        "drift": batch.drift,
        "notes": changes,
    }


def show_batch(batch: Batch, labels: Path | None, changes: list[str]) -> None:
    show(
        plain(
            f"Assigned {counted(batch.sizes['rows'].sum(), 'row')} of {batch.source.name}", "bold"
        )
    )
    table = columns("", ">Rows", ">Share", ">Before")
    for name, rows, share, before in batch.sizes.itertuples(index=False):
        if rows or before:
            table.add_row(plain(name), f"{rows:,}", percent(share), percent(before))
    show("", table, "")
    if batch.drift:
        show(plain("These rows have drifted from the fitted ones", "bold red"))
        show(pairs([("-", sentence) for sentence in batch.drift]))
    else:
        show("No drift from the fitted rows was found.")
    wrote = f"Wrote {labels}." if labels else "--labels OUT writes each row's label."
    show(plain(sentences(wrote, *changes)))


def validation_document(name: str, found: Validation) -> dict[str, object]:
    return {
        "name": name,
        "headline": found.headline,
        "reason": found.reason,
        "holds": list(map(str, found.holds)),
        "merge": [list(map(str, group)) for group in found.merge],
        "split": list(map(str, found.split)),
        "own_k": found.own_k,
        "adjusted_rand": found.agreement,
        "clusters": records(found.clusters.rename(index=str)),
    }


def show_validation(name: str, found: Validation) -> None:
    show(plain(f"{name}: {found.headline}", "bold"), plain(found.reason), "")
    table = columns("Cluster", ">Rows", "Verdict", "Why", "kdash's nearest")
    for cluster, line in found.clusters.iterrows():
        table.add_row(
            plain(cluster),
            f"{line['rows']:,}",
            plain(line["verdict"], _VERDICT_STYLES.get(line["verdict"], "dim")),
            plain(line["reason"]),
            f"{line['own']} (overlap {line['overlap']:.2f})",
        )
    show(table, "")
