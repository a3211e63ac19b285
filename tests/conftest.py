import contextlib
import io
import json
import signal
from dataclasses import dataclass

import numpy as np
import pytest

from gnembed.cli import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def table(self):
        return np.genfromtxt(io.StringIO(self.out), delimiter=",", names=True)

    def refused(self, *words, status=2):
        """Whether it failed as promised: this status, and a line or two with these words."""
        assert self.status == status, self
        assert 1 <= len(self.err.splitlines()) <= 2, self.err
        return all(word in self.err for word in words)


def attempt(*words):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main([str(word) for word in words])
    return Outcome(status, out.getvalue(), err.getvalue())


@pytest.fixture(autouse=True, scope="session")
def interruptible():
    """A shell starts its background jobs with Ctrl-C ignored."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def gnembed(tmp_path, monkeypatch):
    """Runs a command that must succeed, in an empty folder. `gnembed.attempt` may fail."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        outcome = attempt(*words)
        assert (outcome.status, outcome.err) == (0, "")
        return outcome

    run.attempt = attempt
    return run
