"""A server of all pages that says, at /census, what it still holds of its visitors.

It never collects garbage by itself, just as an idle server does not.
"""

import gc
import sys
from collections import Counter

from bokeh.document import Document
from panel import Template
from tornado.web import RequestHandler

from kdash.data import Source, Upload
from kdash.engine.analysis import Analysis
from kdash.lessons import PAGES
from kdash.lessons.base import Lesson
from kdash.ui.components.forms import Form
from kdash.ui.explorer import serve
from kdash.ui.jobs import Jobs
from kdash.ui.view import View

KINDS = (Upload, Analysis, Jobs, View, Lesson, Template, Form)
MARK = "zqxj"  # in the names and cells of all that the test uploads


def held():
    things, found = gc.get_objects(), Counter()
    for present, count in Counter(map(type, things)).items():
        found.update({kind.__name__: count for kind in KINDS if kind in present.__mro__})
    found["Source"] = sum(type(each) is Source and MARK in each.name for each in things)
    # Bokeh empties a closed session's document. A timer's context may keep that shell.
    found["Document"] = sum(type(each) is Document and hasattr(each, "_roots") for each in things)
    return found


def marked_texts():
    """Texts are not tracked, nor are containers of texts alone, so they are found by descent."""
    found, waiting = set(), gc.get_objects()
    while waiting:
        waiting = [thing for thing in gc.get_referents(*waiting) if not gc.is_tracked(thing)]
        for thing in waiting:
            if type(thing) is str and MARK in thing and thing != MARK:
                found.add(thing[:80])
            elif type(thing) is bytes and MARK.encode() in thing:
                found.add(repr(thing[:80]))
    return sorted(found)


class Objects(RequestHandler):
    def get(self):
        self.write(dict(held() - AT_START))


class Texts(RequestHandler):
    def get(self):
        self.write({"texts": marked_texts()})


if __name__ == "__main__":
    AT_START = held()
    gc.disable()
    serve(
        options={"k_max": 4, "references": 2, "resamples": 4},
        pages={**PAGES, "/app": "apps/dashboard.py"},
        port=int(sys.argv[1]),
        show=False,
        extra_patterns=[("/census/objects", Objects), ("/census/texts", Texts)],
        unused_session_lifetime_milliseconds=4000,
        check_unused_sessions_milliseconds=200,
    )
