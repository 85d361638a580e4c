"""What has been computed is not computed again, and reuse never changes a number."""

import pandas as pd
import pytest

import kdash
from kdash.data import prepare
from kdash.engine.analysis import analysis_of
from kdash.engine.cache import MemoryCache
from kdash.engine.options import split_options
from kdash.engine.plan import DEFAULT_CRITERIA, score_sweep
from kdash.engine.run import stream
from kdash.engine.runner import Runner
from kdash.errors import Cancelled
from kdash.result import Result
from tests.support import b3

X, _ = b3()


def analyse(memory, n_jobs=None, **options):
    """The result, and how many tasks had to be computed for it."""
    data_options, spec, _ = split_options({"k_max": 6, "references": 4, **options})
    runner = Runner(n_jobs=n_jobs, memory=memory)
    *_, finished = stream(prepare(X, data_options), spec, runner)
    return Result(finished), runner.computed


def test_going_back_to_earlier_settings_recomputes_nothing():
    memory = MemoryCache()
    assert analyse(memory)[1] > 0
    assert analyse(memory, scale="zscore", seed=1)[1] > 0
    assert analyse(memory)[1] == 0


def test_a_rule_or_a_constant_refits_nothing():
    memory = MemoryCache()
    before, _ = analyse(memory)
    after, computed = analyse(memory, gap_rule="globalmax", mojena_constant=0.1)
    assert computed == 0
    assert (
        analysis_of(after).known_score("mojena").pick.k
        != analysis_of(before).known_score("mojena").pick.k
    )
    assert (
        analysis_of(after).known_score("gap").pick.reason
        != analysis_of(before).known_score("gap").pick.reason
    )


def test_more_references_compute_only_the_additions():
    memory = MemoryCache()
    analyse(memory, criteria="gap")
    assert analyse(memory, criteria="gap", references=7)[1] == 3


def test_cold_equals_warm_and_serial_equals_parallel():
    memory = MemoryCache()
    cold, warm = analyse(memory, n_jobs=1)[0], analyse(memory)[0]
    parallel = analyse(MemoryCache(), n_jobs=2)[0]
    for other in (warm, parallel):
        pd.testing.assert_frame_equal(other.curves, cold.curves, check_exact=True)
        pd.testing.assert_series_equal(other.labels, cold.labels)
        assert repr(other) == repr(cold)


def test_the_answer_runs_no_criterion_and_the_picks_come_when_asked_for(monkeypatch):
    scored = []

    def scoring(sweep, criterion):
        scored.append(criterion.name)
        return score_sweep(sweep, criterion)

    monkeypatch.setattr("kdash.engine.run.score_sweep", scoring)
    result = kdash.analyze(X)
    assert repr(result).startswith("3 clusters (high confidence)")
    assert result.labels.nunique() == len(result.describe()) == 3
    assert result.predict(X)["cluster"].equals(result.labels) and result.at(2).k == 2
    assert scored == []
    assert list(result.picks["criterion"]) == list(DEFAULT_CRITERIA)
    assert result.reason.endswith("agree.") or "prefers" in result.reason
    assert result.partition(3, "kmeans").equals(result.labels)
    assert scored == list(DEFAULT_CRITERIA)


@pytest.mark.parametrize("options", [{}, {"k": 2}, {"algorithms": "pam"}, {"segments": True}])
def test_criteria_that_come_later_are_those_of_the_dashboard_and_are_saved(options, tmp_path):
    streamed = analyse(MemoryCache(), **options)[0]
    kdash.analyze(X, k_max=6, references=4, **options).save(tmp_path / "result.kdash")
    saved = kdash.load(tmp_path / "result.kdash")
    pd.testing.assert_frame_equal(saved.picks, streamed.picks)
    assert len(saved.picks) and saved.reason == streamed.reason
    assert saved.labels.equals(streamed.labels)


def test_the_dashboard_gets_the_verdict_before_any_criterion():
    stages = list(stream(prepare(X, split_options({})[0]), split_options({})[1], Runner()))
    first = next(stage for stage in stages if stage.decided)
    assert first.scores == () and first.unjudged and not stages[-1].unjudged
    assert first.verdict.confidence == stages[-1].verdict.confidence


def test_cheap_curves_come_first_and_a_cancelled_run_stops():
    data_options, spec, _ = split_options({"criteria": ["gap", "elbow"]})
    runner = Runner(memory=MemoryCache())
    findings = stream(prepare(X, data_options), spec, runner)
    first = next(findings)
    assert not isinstance(first, Result)
    assert [score.criterion for score in first.scores] == ["elbow"]
    runner.cancel()
    with pytest.raises(Cancelled):
        next(findings)
