"""Sharing, fairness and stopping. Tasks wait on gates, so that nothing depends on timing."""

import os
import signal
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info

from kdash.core.stopping import stop_if_unwanted
from kdash.engine import threads
from kdash.engine.cache import MemoryCache
from kdash.engine.runner import Runner
from kdash.errors import Cancelled, DataError

LONG = 30


class Gate:
    """Keyed by name alone. As globals, its changing parts would change the key of the task."""

    def __init__(self, key):
        self.key, self.runs = key, Counter()
        self.entered, self.open = threading.Event(), threading.Event()


def gated(gate, value):
    gate.runs[value] += 1
    gate.entered.set()
    assert gate.open.wait(LONG)
    return value


def stoppable(gate, value):
    gated(gate, value)
    stop_if_unwanted()
    return value


def giving_up_once(gate):
    if gated(gate, 0) == 0 and gate.runs[0] == 1:
        raise Cancelled
    return "done"


def inverse(value):
    return 1 / value


def library_threads(replicate=0):
    return {library["num_threads"] for library in threadpool_info()}


@pytest.fixture
def gate(request):
    gate = Gate(request.node.name)
    yield gate
    gate.open.set()


@pytest.fixture
def visitors():
    pool = ThreadPoolExecutor(8)
    yield pool
    pool.shutdown(wait=False)


def test_results_follow_the_arguments_and_repeats_are_computed_once():
    seen = []
    runner = Runner(3, memory=MemoryCache(), on_progress=seen.append)
    assert runner.map("Inverses", inverse, [(4,), (2,), (4,), (1,)]) == [0.25, 0.5, 0.25, 1]
    assert runner.computed == 3
    assert [(step.done, step.total) for step in seen] == [(0, 3), (1, 3), (2, 3), (3, 3)]


def test_a_failure_reaches_the_caller_and_is_not_remembered():
    runner = Runner(memory=MemoryCache())
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            runner.map("Inverses", inverse, [(1,), (0,)])


def test_visitors_who_ask_at_once_compute_once(gate, visitors):
    memory, calls = MemoryCache(), [(gate, i) for i in range(12)]
    runners = [Runner(memory=memory) for _ in range(6)]
    answers = [visitors.submit(runner.map, "", gated, calls) for runner in runners]
    assert gate.entered.wait(LONG)
    gate.open.set()
    assert all(answer.result(LONG) == list(range(12)) for answer in answers)
    assert [gate.runs[value] for _, value in calls] == [1] * 12
    assert sum(runner.computed for runner in runners) == 12


def test_a_heavy_run_does_not_hold_up_a_light_one(gate, visitors):
    calls = [(gate, i) for i in range(4 * threads.CORES)]
    heavy = visitors.submit(Runner(memory=MemoryCache()).map, "", gated, calls)
    assert gate.entered.wait(LONG)
    assert Runner(memory=MemoryCache()).map("", inverse, [(1,), (2,)]) == [1, 0.5]
    assert not heavy.done()
    assert sum(gate.runs[value] for _, value in calls) <= threads.CORES


def test_cancel_neither_waits_for_a_task_nor_fails_a_visitor_who_shares_it(gate, visitors):
    leaving, staying = Runner(1, memory=MemoryCache()), Runner(memory=MemoryCache())
    left = visitors.submit(leaving.map, "", gated, [(gate, 1), (gate, 2)])
    assert gate.entered.wait(LONG)
    stayed = visitors.submit(staying.call, "", gated, gate, 1)
    leaving.cancel()
    assert isinstance(left.exception(LONG), Cancelled)
    gate.open.set()
    assert stayed.result(LONG) == 1
    assert gate.runs[2] == 0


@pytest.fixture
def joined(monkeypatch):
    """Set once a run has joined a task that another started."""
    event, start_or_join = threading.Event(), threads.start_or_join

    def watched(*arguments):
        future, started = start_or_join(*arguments)
        if not started:
            event.set()
        return future, started

    monkeypatch.setattr(threads, "start_or_join", watched)
    return event


def test_a_task_goes_on_while_any_run_waits_for_it(gate, visitors, joined):
    leaving, staying = Runner(memory=MemoryCache()), Runner(memory=MemoryCache())
    left = visitors.submit(leaving.call, "", stoppable, gate, 1)
    assert gate.entered.wait(LONG)
    stayed = visitors.submit(staying.call, "", stoppable, gate, 1)
    assert joined.wait(LONG)
    leaving.cancel()
    assert isinstance(left.exception(LONG), Cancelled)
    gate.open.set()
    assert (stayed.result(LONG), gate.runs[1]) == (1, 1)


def test_a_run_that_joins_a_task_as_it_gives_up_starts_it_again(gate, visitors, joined):
    leaving, staying = Runner(memory=MemoryCache()), Runner(memory=MemoryCache())
    left = visitors.submit(leaving.call, "", giving_up_once, gate)
    assert gate.entered.wait(LONG)
    leaving.cancel()
    assert isinstance(left.exception(LONG), Cancelled)
    stayed = visitors.submit(staying.call, "", giving_up_once, gate)
    assert joined.wait(LONG)
    gate.open.set()
    assert stayed.result(LONG) == "done"


def test_an_interrupted_run_no_longer_wants_its_other_tasks(gate):
    def interrupt(progress):
        if progress.done:
            assert gate.entered.wait(LONG)
            raise KeyboardInterrupt

    passed = Gate("passed")
    passed.open.set()
    runner = Runner(2, memory=MemoryCache(), on_progress=interrupt)
    with pytest.raises(KeyboardInterrupt):
        runner.map("", stoppable, [(gate, 1), (passed, 2)])
    (future,) = runner._started
    gate.open.set()
    assert isinstance(future.exception(LONG), Cancelled)


def test_tasks_get_one_library_thread_and_the_user_gets_theirs_back():
    program = (
        "from tests.engine.test_runner import Runner, library_threads\n"
        "before = library_threads()\n"
        "assert Runner().map('', library_threads, [(i,) for i in range(6)]) == [{1}] * 6\n"
        "assert library_threads() == before"
    )
    two = {**os.environ, "OPENBLAS_NUM_THREADS": "2", "OMP_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", program], env=two, check=True)


@pytest.mark.parametrize(
    "options", [{"n_jobs": 0}, {"n_jobs": "two"}, {"executor": "dask"}, {"cache": True}]
)
def test_bad_options_are_named(options):
    with pytest.raises(DataError, match=next(iter(options))):
        Runner(**options)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_does_not_wait_for_a_task():
    program = (
        "import signal, time\nfrom kdash.engine.runner import Runner\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "def stuck():\n print(flush=True)\n time.sleep(600)\n"
        "Runner().call('', stuck)"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=LONG)[1]
        finally:
            process.kill()
