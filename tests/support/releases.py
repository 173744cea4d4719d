"""Released versions of Shiftora, unpacked from git, to make the files that must still open.

A release runs on today's interpreter and dependencies, with this process's environment and folder.
"""

import os
import shutil
import subprocess
import sys

from filelock import FileLock

from tests.support.cli import Run
from tests.support.programs import ROOT, TOOLS, unavailable

RELEASES = ("1d17ac6", "7382c78", "296df8c")
"""The commits that were released, oldest first."""


class Release:
    def __init__(self, commit):
        self.commit, self.source = commit, _unpacked(commit) / "src"

    def spawn(self, *args):
        """Start the release's `shiftora` command, for a test that will kill it half way."""
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "shiftora", *map(str, args)],
            env=os.environ | {"PYTHONPATH": str(self.source)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, *args, stdin=None):
        """Run the release's `shiftora` command to its end."""
        with self.spawn(*args) as process:
            try:
                out, err = process.communicate(stdin)
            finally:
                process.kill()
        return Run(process.returncode, out, err)


def _unpacked(commit):
    folder = TOOLS / f"release-{commit}"
    TOOLS.mkdir(exist_ok=True)
    with FileLock(f"{folder}.lock", timeout=280):
        if not folder.exists():
            archive = subprocess.run(
                ["git", "archive", commit, "src"], cwd=ROOT, capture_output=True
            )
            if archive.returncode:
                unavailable(f"git has no release {commit} here; try `git fetch --unshallow`")
            scratch = folder.with_suffix(".part")
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            subprocess.run(["tar", "xf", "-"], cwd=scratch, input=archive.stdout, check=True)
            scratch.rename(folder)
    return folder
