import os
import sys
import time
from importlib import import_module

import pytest

from wakeline import processes
from wakeline.processes import map_with_helpers


@pytest.fixture
def helpers_allowed(monkeypatch, tmp_path):
    """With a module whose work, in this process, lasts until a helper has taken an item."""
    (tmp_path / "chores.py").write_text(
        f"""
import os, pathlib, time

def chore(item):
    taken = pathlib.Path({str(tmp_path / "taken")!r})
    if os.getpid() != {os.getpid()}:
        taken.touch()
        if item == "fatal":
            os._exit(1)
    while not taken.exists():
        time.sleep(0.01)
    return item, os.getpid()
"""
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(processes, "allowed", True)
    monkeypatch.delitem(sys.modules, "chores", raising=False)
    return import_module("chores").chore


def test_a_helper_shares_the_work_and_the_order_holds(helpers_allowed):
    items, workers = zip(*map_with_helpers(helpers_allowed, "abcd", 1), strict=True)
    assert items == tuple("abcd")
    assert len(set(workers)) == 2


def test_what_a_helper_dies_of_is_done_here(helpers_allowed):
    results = map_with_helpers(helpers_allowed, ["a", "fatal"], 1)
    assert results == [("a", os.getpid()), ("fatal", os.getpid())]


def test_the_library_starts_no_process(monkeypatch):
    monkeypatch.setattr(processes, "allowed", False)
    monkeypatch.setattr(processes, "start_module", lambda *_: pytest.fail("started a process"))
    assert map_with_helpers(time.sleep, [0, 0], 1) == [None, None]
