"""Outside programs that tests need: found, else fetched into .tools/, else the test is skipped.

In CI a missing program fails the test instead.
"""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

ROOT = Path(__file__).parents[2]
TOOLS = ROOT / ".tools"
FOUNDRY_VERSION = "1.7.1"


def unavailable(reason):
    if os.environ.get("CI"):
        pytest.fail(f"{reason}, and CI skips nothing")
    pytest.skip(reason)


def npm_package(name, version, *only):
    """One npm package's files, or only those named, without its dependencies or install scripts."""
    folder = TOOLS / f"{name.replace('/', '-').lstrip('@')}-{version}"
    TOOLS.mkdir(exist_ok=True)
    with FileLock(f"{folder}.lock", timeout=280):
        if not folder.exists():
            if not shutil.which("npm"):
                unavailable(f"{name} comes from npm, which is not installed")
            scratch = Path(f"{folder}.part")
            scratch.mkdir(exist_ok=True)
            fetch = ["npm", "pack", "--silent", f"{name}@{version}"]
            packed = subprocess.run(fetch, cwd=scratch, capture_output=True, text=True)
            if packed.returncode:
                unavailable(f"npm could not fetch {name} {version}")
            unpack = ["tar", "xzf", packed.stdout.strip(), *(f"package/{path}" for path in only)]
            subprocess.run(unpack, cwd=scratch, check=True)
            (scratch / "package").rename(folder)
            shutil.rmtree(scratch)
    return folder


def foundry(program):
    """The path of `anvil` or `cast`, at the version that the tests were written against."""
    machine = "arm64" if platform.machine() in ("arm64", "aarch64") else "amd64"
    package = npm_package(f"@foundry-rs/{program}-{sys.platform}-{machine}", FOUNDRY_VERSION)
    path = package / "bin" / program
    path.chmod(0o755)
    return path


def vyper(version):
    """The environment variables under which `vyper` is an older release."""
    folder = TOOLS / f"vyper-{version}"
    TOOLS.mkdir(exist_ok=True)
    with FileLock(f"{folder}.lock", timeout=280):
        if not folder.exists():
            install = "-m", "pip", "install", "--quiet", "--no-deps", f"vyper=={version}"
            if subprocess.run([sys.executable, *install, "--target", folder]).returncode:
                unavailable(f"pip could not fetch vyper {version}")
        # pip's own launcher names the Python that installed it, which may be gone by now.
        launcher = folder / "bin" / "vyper"
        launcher.write_text('#!/bin/sh\nexec "$VYPER_PYTHON" -m vyper "$@"\n')
    path = os.pathsep.join([str(launcher.parent), os.environ["PATH"]])
    return {"PATH": path, "PYTHONPATH": str(folder), "VYPER_PYTHON": sys.executable}
