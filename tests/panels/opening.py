"""Opening tabs without a browser."""

import json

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
    return {each.card.title: each.card for each in view.views if hasattr(each, "card")}


def texts(sheet):
    return [[cell.label for cell in row] for row in sheet.cells]


def field(form, key):
    (found,) = (each for each in form.fields if each.key == key)
    return found


def page(card):
    return json.loads(card.pages).get(str(card.k), {})


def message(card):
    """What a card shows in place of its figures, at the k in focus."""
    return card.message or page(card).get("message", "")
