import gc
import os
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings

from shiftora.builds import compiler
from tests.compiling import remembering
from tests.support.programs import foundry

gc.set_threshold(50_000)  # with Ape and py-evm loaded, each full collection is slow

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--fast", action="store_true", help="skip each test that starts a program")
    parser.addoption("--every-kind", action="store_true", help="on geth too, try every kind")


@pytest.fixture(autouse=True, scope="session")
def _no_programs_if_fast(pytestconfig):
    """Whatever starts a program is skipped at that moment, so no test needs a marker for it."""

    def skip(*_args, **_options):
        pytest.skip("needs another program; `make test` runs it")

    with pytest.MonkeyPatch.context() as patch:
        if pytestconfig.getoption("fast"):
            patch.setattr(subprocess.Popen, "__init__", skip)
        yield


@pytest.fixture(autouse=True, scope="session")
def _compile_each_source_once(tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    of_the_run = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compiler, "_run", remembering(compiler._run, of_the_run / "compiled"))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Keep each test away from the user's own games, journal and node."""
    monkeypatch.setenv("SHIFTORA_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("SHIFTORA_RPC", raising=False)
    monkeypatch.delenv("SHIFTORA_DEPLOYMENT", raising=False)
    return tmp_path / "home"


@pytest.fixture
def with_anvil(monkeypatch):
    """Shiftora finds an anvil to fork with."""
    monkeypatch.setenv("PATH", str(foundry("anvil").parent), prepend=os.pathsep)


@pytest.fixture
def without_anvil(monkeypatch, tmp_path):
    """It finds none, whatever this machine has."""
    folders = [each for each in os.get_exec_path() if not Path(each, "anvil").exists()]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    monkeypatch.setattr(Path, "home", lambda: tmp_path)


def pytest_terminal_summary(terminalreporter):
    """One line for each missing program, in place of one for each test that needs it."""
    reasons = Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", ()))
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"{reason} ({count} test{'s' * (count != 1)})")
