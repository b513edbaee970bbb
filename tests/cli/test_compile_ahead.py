import subprocess

import numba

from wakeline.cli import compile_ahead


def test_the_synthetic_lane_reaches_the_end_of_route_discovery():
    assert compile_ahead.exercise_loops() == 1


def test_one_helper_starts_when_something_is_compiled_and_ends_with_the_command(monkeypatch):
    started, start = [], subprocess.Popen
    monkeypatch.setattr(compile_ahead, "thread_count", lambda: 2)
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1]
    )
    compile_ahead.wrap(0.0)
    with compile_ahead.compiling_ahead():
        assert not started
        double = numba.njit(lambda number: 2 * number)
        assert (double(1), double(1.5)) == (2, 3.0)
    (helper,) = started
    assert helper.returncode is not None
