import os
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def reference():
    """The folder of real data, with `data/` and `samples/` in it."""
    if "WAKELINE_REFERENCE_DATA" not in os.environ:
        pytest.skip("WAKELINE_REFERENCE_DATA is not set")
    return Path(os.environ["WAKELINE_REFERENCE_DATA"])


@pytest.fixture
def one_torch_thread():
    """Tiny networks gain nothing from threads, which wait for one another on a busy machine."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def run():
    """Run the command in this process. The result has `exit_code`, `stdout` and `stderr`."""
    from wakeline.cli.app import app

    def invoke(*arguments):
        words = [str(argument) for argument in arguments]
        return CliRunner().invoke(app, words, catch_exceptions=False, env={"COLUMNS": "200"})

    return invoke
