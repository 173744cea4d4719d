"""The public library on titanoboa, which patches py-evm and so gets a process of its own."""

import os
import subprocess
import sys

from tests.support.programs import ROOT


def test_suite_that_uses_titanoboa_passes(tmp_path):
    suite = "-p", "boa.test.plugin", "-p", "no:cacheprovider", "tests/library/with_titanoboa.py"
    alone = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "HOME": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", "-q", "--noconftest", *suite]
    run = subprocess.run(command, cwd=ROOT, env=os.environ | alone, capture_output=True, text=True)
    assert (run.returncode, "8 passed" in run.stdout) == (0, True), run.stdout + run.stderr
