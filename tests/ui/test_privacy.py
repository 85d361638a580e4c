"""Nothing derived from an upload reaches the shared cache, a disk or a Dask cluster."""

import threading
from base64 import b64encode

import pandas as pd
import pytest

from kdash.core.algorithm import ALGORITHMS
from kdash.data import Upload
from kdash.engine.cache import SHARED, DiskCache
from kdash.engine.partition import Partition
from kdash.engine.remote import Cluster
from kdash.ui.dashboard import TABS
from kdash.ui.panels.compare import PinnedView
from kdash.ui.request import Request, example_request
from kdash.ui.state import State
from tests.support import b3

QUICK = {"references": 2, "resamples": 4, "k_max": 3, "criteria": "gap"}


def upload(seed):
    table = pd.DataFrame(b3(seed=seed)[0][::3], columns=["x", "y"])
    return Upload("mine.csv", table.to_csv(index=False).encode())


def finish_work():
    """Tasks can outlast their job, and those on public data rightly use the shared cache."""
    for thread in threading.enumerate():
        if thread.name == "kdash job":
            thread.join()


@pytest.fixture
def leaks(monkeypatch):
    """Notes each task that is offered to a cluster, and each result for a disk or for everyone."""
    found = []
    finish_work()
    monkeypatch.setattr(Cluster, "__init__", lambda self, client: vars(self).update(client=client))
    monkeypatch.setattr(Cluster, "is_open", True)
    monkeypatch.setattr(Cluster, "require_open", lambda self: None)
    monkeypatch.setattr(Cluster, "suits", lambda self, calls: found.append("cluster"))
    monkeypatch.setattr(DiskCache, "put", lambda self, key, value: found.append("disk"))
    monkeypatch.setattr(SHARED, "put", lambda key, value: found.append("shared"))
    return found


@pytest.fixture
def state(leaks, tmp_path):
    state = State(b3(seed=50)[0][::3], executor="a client", cache=tmp_path, **QUICK)
    state.wait()
    finish_work()
    assert set(leaks) == {"cluster", "disk", "shared"}  # the server's own table uses all three
    leaks.clear()
    return state


def opened(state, kind):
    view = kind(state)
    if hasattr(view, "entrants"):
        view.race.algorithms = view.standings.algorithms = view.agreement.algorithms = [
            ALGORITHMS["ward"]
        ]
    view.shown = True
    state.jobs.wait()
    return view


def test_no_tab_and_no_download_lets_an_upload_out(state, leaks, caplog):
    state.load(upload(51))
    state.wait()
    state.algorithm = "average"
    take_away = {title: opened(state, kind) for title, kind in TABS.items()}["Take away"]
    files = []
    take_away.files.saver.hand_over = lambda name, content: files.append(name)
    for offer in take_away.files.offers:
        for button in [each for each in offer.fields if each.kind == "button"]:
            button.use()
    take_away.new_rows.card.use(
        "Upload new rows", "new.csv", len(new := upload(52).content), 0, b64encode(new)
    )
    state.jobs.wait()
    assert len(files) == 5 and take_away.new_rows.current
    assert not leaks and not caplog.records


def test_an_upload_stays_private_while_an_example_loads_and_while_it_is_pinned(state, leaks):
    state.load(upload(52))
    state.wait()
    mine = state.result
    go_on, example = threading.Event(), example_request("faithful", QUICK)

    class Slow(Request):
        def run(self, runner):
            go_on.wait()
            return example.run(runner)

    state.submit(Slow(example.data, QUICK, example="faithful"))
    state.algorithm = "complete"  # of the upload, which is still on screen
    state.jobs.wait("algorithm")
    assert state.result is mine and "complete" in state.fits
    assert not leaks

    go_on.set()
    state.wait()
    assert "shared" in leaks  # an example's own analysis is still shared
    leaks.clear()
    pinned = opened(state, PinnedView)
    pinned.pinned = Partition.of(mine)
    state.jobs.wait()
    assert pinned.card.message == ""
    assert not leaks


def test_labels_uploaded_for_a_public_table_are_private(state, leaks):
    compare = opened(state, TABS["Compare"])
    leaks.clear()
    compare.entrants.choose([])
    compare.race.algorithms = compare.entrants.param.chosen
    compare.entrants.enter(Upload("old.csv", b"old\n" + b"a\nb\n" * 25))
    state.jobs.wait()
    assert "old (old.csv)" in compare.race.card.caption
    assert not leaks


def doubled(value):
    return 2 * value


def test_a_job_from_before_the_upload_becomes_private_too(state, leaks):
    arrived, values = threading.Event(), []

    def work(tasks):
        arrived.wait()
        return tasks.map("Late", doubled, [(row,) for row in state.result.space.X])

    state.jobs.start("early", work, values.extend, pytest.fail)
    state.load(upload(53))
    state.wait()
    arrived.set()
    state.jobs.wait()
    assert len(values) == 50 and not leaks


def test_the_log_quotes_nothing_of_an_upload(state, caplog):
    state.load(upload(54))
    state.wait()
    problems = []
    state.jobs.start("bad", lambda _: {}[state.result.dataset.name], print, problems.append)
    state.jobs.wait()
    assert "mine.csv" in problems[0]
    assert "KeyError" in caplog.text and "mine.csv" not in caplog.text
