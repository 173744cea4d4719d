"""Running only the tests that reach a mutant, each time in a fork of one warm process.

Tests that start a node take too long to run in full, or from a cold start, for every mutant.
"""

import json
import os
import signal
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.util import cache_from_source
from pathlib import Path
from types import FrameType
from typing import Any

import pytest

from tests.checks.mutation import Mutant, Outcome

SECONDS = 60
"""A test that is still running by then has met an endless loop. None needs a third of it."""
NEARBY = 4


class Alarm:
    """A pytest plugin that ends the process if one test takes too long."""

    def pytest_runtest_setup(self) -> None:
        signal.alarm(SECONDS)


class Tracer:
    """A pytest plugin that notes which lines of some files each test runs, and its time."""

    def __init__(self, files: set[str], report: Path) -> None:
        self._files, self._report, self._test = files, report, ""
        self._tests: dict[str, dict[str, None]] = defaultdict(dict)
        self._seconds: dict[str, float] = defaultdict(float)

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._test = item.nodeid
        sys.settrace(self._trace)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._seconds[report.nodeid] += report.duration

    def pytest_sessionfinish(self) -> None:
        self._report.write_text(json.dumps([self._tests, self._seconds]))

    def _trace(self, frame: FrameType, _event: str, _argument: object) -> Any:
        if frame.f_code.co_filename not in self._files:
            return None
        self._tests[f"{frame.f_code.co_filename}:{frame.f_lineno}"][self._test] = None
        return self._trace


class CoveringJudge:
    def __init__(self, files: Sequence[str], tests: Sequence[str]) -> None:
        self._files, self._tests = files, tests
        self._reach: dict[str, dict[str, None]] = {}
        self._seconds: dict[str, float] = {}

    def __call__(self, scratch: Path, mutant: Mutant | None) -> Outcome:
        if mutant is None:
            files, report = {str(scratch / file) for file in self._files}, scratch / "reach.json"
            passed = _passes(scratch, self._tests, Tracer(files, report))
            self._reach, self._seconds = json.loads(report.read_text())
        else:
            # A mutant may share its size and its second with the original's cached bytecode.
            Path(cache_from_source(str(scratch / mutant.path))).unlink(missing_ok=True)
            passed = _passes(scratch, self._likeliest(scratch, mutant) or self._tests)
        return Outcome.SURVIVED if passed else Outcome.KILLED

    def _likeliest(self, scratch: Path, mutant: Mutant) -> list[str]:
        """The tests that run the line, led by quick ones that take a rare path beside it."""

        def near(line: int) -> Iterator[dict[str, None]]:
            for at in range(line - NEARBY, line + NEARBY + 1):
                yield self._reach.get(f"{scratch / mutant.path}:{at}", {})

        def promise(test: str) -> float:
            rarity = sum(1 / len(tests) for tests in near(mutant.line) if test in tests)
            return rarity / self._seconds[test]

        reaching = self._reach.get(f"{scratch / mutant.path}:{mutant.line}", {})
        return sorted(reaching, key=promise, reverse=True)


def _passes(scratch: Path, tests: Sequence[str], tracer: Tracer | None = None) -> bool:
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        with suppress(ProcessLookupError):
            os.killpg(child, signal.SIGKILL)  # any node that it left running
        # A broken run is no kill. 1 is a failed test; 2 and 4, a file that could not be imported.
        if status not in (0, 1, 2, 4, -signal.SIGALRM):
            raise RuntimeError(f"pytest could not run: status {status}")
        return status == 0
    status = 3
    try:
        os.setsid()
        os.chdir(scratch)
        signal.alarm(20 * SECONDS)
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        os.environ |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "CI": "1"}
        sys.path[:0], sys.dont_write_bytecode = [str(scratch / "src"), str(scratch)], not tracer
        for name in [name for name in sys.modules if name.split(".")[0] in ("shiftora", "tests")]:
            del sys.modules[name]
        options = ["-xq", "--tb=no", "--assert=plain", "-p", "no:cacheprovider"]
        status = pytest.main([*options, *tests], [tracer or Alarm()])
    finally:
        os._exit(status)
