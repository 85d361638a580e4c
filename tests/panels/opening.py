"""Opening tabs without a browser."""

from kdash.ui.dashboard import TABS
from kdash.ui.state import State

QUICK = {"references": 2, "resamples": 4, "k_max": 4, "criteria": "silhouette"}


def settled(data, **options):
    state = State(data, **{**QUICK, **options})
    state.wait()
    assert state.problem == ""
    return state


def opened(state, title, shown=True):
    tab = TABS[title](state)
    tab.shown = shown
    state.jobs.wait()
    return tab


def cards(view):
    """The cards of a view and its parts, by title."""
    found = {view.card.title: view.card} if hasattr(view, "card") else {}
    for part in view._parts:
        found |= cards(part)
    return found


def texts(sheet):
    return [[cell.text for cell in row] for row in sheet.cells]


def press(sheet, label, *typed):
    """Use the button or field of this label, as the browser would."""
    (place,) = (
        (r, c)
        for r, row in enumerate(sheet.cells)
        for c, cell in enumerate(row)
        if cell.label == label
    )
    sheet._handle_msg([*place, *typed])
