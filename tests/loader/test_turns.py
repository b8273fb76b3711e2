import threading
from concurrent.futures import ThreadPoolExecutor, wait
from types import SimpleNamespace

import pytest

from pointdata.loader import turns


@pytest.mark.parametrize(("seconds", "are_side_by_side"), [(1e-4, False), (100, True)])
def test_threads_work_side_by_side_only_on_heavy_samples(monkeypatch, seconds, are_side_by_side):
    clock, started, go = SimpleNamespace(now=0), threading.Event(), threading.Event()
    monkeypatch.setattr(turns, "time", SimpleNamespace(perf_counter=lambda: clock.now))
    monkeypatch.setattr(turns, "_PATIENCE", 90)

    def make(job):
        clock.now += seconds
        if job == ["held"]:
            started.set()
            go.wait(60)

    take_turn = turns.in_turns(make)
    take_turn(["first"])
    with ThreadPoolExecutor(2) as pool:
        pool.submit(take_turn, ["held"])
        started.wait(60)
        is_done = bool(
            wait([pool.submit(take_turn, ["next"])], 60 if are_side_by_side else 0.2).done
        )
        go.set()
    assert is_done == are_side_by_side


def test_a_heavy_first_batch_holds_no_thread_up():
    meeting = threading.Barrier(2, timeout=60)
    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(turns.in_turns(lambda _: meeting.wait()), ["a", "b"])) == [0, 1]
