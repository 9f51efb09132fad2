import json
import os
import signal
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings
from typer.testing import CliRunner

from tm2rnn.cli.main import app
from tm2rnn.core.warmup import Warmup

# Tests run side by side, so each keeps to one thread.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

# Tests are small jobs, and would otherwise reach the compiled loops only by the luck of timing.
Warmup.seconds_before_loading = Warmup.seconds_before_compiling = 0

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=2_000)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _exports_unproved(request, monkeypatch):
    """Hundreds of tests export a network, and a proof of each would double their time."""
    if "proved_exports" not in request.fixturenames:
        monkeypatch.setattr("tm2rnn.targets.api.with_proof", lambda _, layer, __: layer)


@pytest.fixture
def proved_exports():
    """Lets exports be proved, as they are for users."""


class Finished(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command in an empty folder. An exception that escapes it fails the test."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        return Finished(result.exit_code, result.stdout, result.stderr)

    return invoke


@pytest.fixture
def ctrl_c_handler():
    """A run in the background ignores Ctrl-C, and so would every process that it starts."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


@pytest.fixture
def corpus():
    if "TM2RNN_CORPUS" not in os.environ:
        pytest.skip("TM2RNN_CORPUS is not set")
    return Path(os.environ["TM2RNN_CORPUS"])
