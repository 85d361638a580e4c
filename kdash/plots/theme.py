"""The colours of every figure. Each reads on a light and on a dark background."""

import numpy as np

from kdash.core.records import NOISE

FONT = "Roboto, Helvetica, Arial, sans-serif"
LINE = "#6b7f99"  # curves, and anything else that is no cluster
MUTED = "#9aa0a6"  # references, noise
FOCUS = "#7a72f0"  # the k in focus
BAND = 0.24  # the opacity of a band in that colour
PICK = "#e0533d"  # what a rule chose
HEAT = "#3563b8"  # heatmaps run from transparent to this
# A legend is HTML, which takes the colour of its text from the page.
LEGEND = {
    "background_fill_alpha": 0,
    "border_line_color": None,
    "stylesheets": [".bk-label { color: var(--ink) !important; }"],
}

# Six of Okabe and Ito's colours. Each later one lies as far as possible from all before it,
# under normal vision and under simulated protanopia, deuteranopia and tritanopia.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#964632", "#dcbe78", "#a0d2aa", "#aa146e", "#8c8cfa", "#6eaa46"),
    *("#00dcdc", "#825000", "#963296", "#b4d250", "#968250", "#78648c"),
    *("#b41450", "#dc6e78", "#5a5ac8", "#b482c8", "#faaad2", "#b4b482"),
    *("#006e50", "#b46428", "#a06e82", "#6e8cdc", "#64b496", "#a0c8fa"),
)
# Colour alone cannot tell 30 clusters apart, so the shape changes every eight. The last is noise's.
MARKERS = ("circle", "square", "triangle", "diamond", "inverted_triangle", "x")


def cluster_colour(cluster: int) -> str:
    return MUTED if cluster == NOISE else PALETTE[cluster % len(PALETTE)]


def cluster_marker(cluster: int) -> str:
    return MARKERS[marker_codes(np.array(cluster))]


def marker_codes(labels: np.ndarray) -> np.ndarray:
    last = len(MARKERS) - 1
    return np.where(labels == NOISE, last, labels // 8 % last).astype(np.uint8)


def cluster_colours(labels: np.ndarray, opacity: float | np.ndarray = 1.0) -> np.ndarray:
    """A colour per label, packed as 0xRRGGBBAA: what Bokeh sends and draws fastest."""
    packed = np.array([int(colour[1:], 16) << 8 for colour in (*PALETTE, MUTED)], dtype=np.uint32)
    alpha = np.asarray(255 * opacity).astype(np.uint32)
    return packed[np.where(labels == NOISE, -1, labels % len(PALETTE))] | alpha


def heat_palette() -> list[str]:
    return [f"{HEAT}{alpha:02x}" for alpha in range(256)]


def point_size(count: int) -> float:
    return float(np.clip(12.5 - 2.7 * np.log10(max(count, 1)), 2.5, 8))
