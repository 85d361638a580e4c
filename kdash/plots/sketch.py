"""A small picture of the clusters as an HTML image, for where no script can run."""

import base64

import numpy as np

from kdash.diagnostics.projections import Histogram, Points, thinned
from kdash.plots import theme

_SIZE = np.array([480, 300])
_MOST_POINTS = 1_500
_MARGIN = 8


def sketch(found: Points | Histogram, labels: np.ndarray) -> str:
    marks = _dots(found, labels) if isinstance(found, Points) else _bars(found, labels)
    size = f'width="{_SIZE[0]}" height="{_SIZE[1]}"'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{"".join(marks)}</svg>'
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
    return f'<img alt="The rows, coloured by cluster" src="{source}">'


def _dots(points: Points, labels: np.ndarray) -> list[str]:
    rows = points.drawn[thinned(labels[points.drawn], _MOST_POINTS)]
    radius = theme.point_size(len(rows)) / 2
    return [
        f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{radius:.1f}" fill="{theme.cluster_colour(label)}"/>'
        for (x, y), label in zip(_on_paper(points.xy[rows]), labels[rows], strict=True)
    ]


def _bars(bins: Histogram, labels: np.ndarray) -> list[str]:
    bars = bins.bars(labels)
    corners = np.column_stack([bars[side] for side in ("left", "top", "right", "bottom")])
    boxes = _on_paper(corners.reshape(-1, 2)).reshape(-1, 4).round()
    return [
        f'<path d="M{x0} {y0}H{x1}V{y1}H{x0}z" fill="{theme.cluster_colour(label)}"/>'
        for (x0, y0, x1, y1), label in zip(boxes, bars["cluster"], strict=True)
    ]


def _on_paper(xy: np.ndarray) -> np.ndarray:
    spans = np.ptp(xy, axis=0)
    shares = (xy - xy.min(axis=0)) / np.where(spans > 0, spans, 1)
    return _MARGIN + np.abs((0, 1) - shares) * (_SIZE - 2 * _MARGIN)
