"""The manual: its links lead somewhere, and its commands run as written, page by page.

A block under a `<!-- not in CI: why -->` line is left out. Servers are started here, on free ports.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from shiftora.workflows.local_chain import serving
from tests.support.programs import ROOT, foundry, unavailable

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not in CI: .+ -->\n)?```sh\n((?:.*\n)+?)```")
SERVER = re.compile(r"^shiftora (?:chain|serve)\b.*$", re.MULTILINE)

# A reader copies the digest from the last preview that was shown.
READER = """
shiftora() {
    if [[ $1 = preview ]]; then command shiftora "$@" | tee "$SHOWN"; else command shiftora "$@"; fi
}
approved() { awk '$1 == "digest" { print $2 }' "$SHOWN"; }
curl() { command curl -f "$@"; }
"""


def script_of(page):
    return "".join(block for left_out, block in BLOCK.findall(page.read_text()) if not left_out)


@contextmanager
def started(line, **options):
    """Yield the URL that a server's command prints."""
    command = [*shlex.split(line, comments=True), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            yield re.search(r"http://[\d.:]+", server.stdout.readline())[0]
        finally:
            server.terminate()


@pytest.mark.parametrize("page", [*filter(script_of, PAGES)], ids=lambda page: page.name)
def test_commands_run(page, tmp_path):
    script, folders = script_of(page), [Path(sys.executable).parent]
    for program in ("curl", "jq"):
        if f"{program} " in script and not shutil.which(program):
            unavailable(f"{program} is not installed")
    folders += [foundry(program).parent for program in ("cast", "anvil") if program in script]
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    for folder in ("src", "docs"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    where = {"cwd": tmp_path, "env": os.environ | {"PATH": path, "SHOWN": str(tmp_path / "shown")}}
    with ExitStack() as stack:
        servers = SERVER.findall(script)
        script = SERVER.sub("", script).replace("--authorize DIGEST", "--authorize $(approved)")
        if not any("chain" in line for line in servers):
            port, _ = stack.enter_context(serving(0))
            script = script.replace("127.0.0.1:8545", f"127.0.0.1:{port}")
        for line in servers:
            default = 8545 if line.startswith("shiftora chain") else 8000
            url = stack.enter_context(started(line, **where))
            script = script.replace(f"http://127.0.0.1:{default}", url)
        assert not re.search(r":(8545|8000)\b", script), "the page has to start its server"
        shell = ["bash", "-euo", "pipefail", "-c", READER + script]
        done = subprocess.run(shell, input="", capture_output=True, text=True, **where)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", [*PAGES, *ROOT.glob("[CS]*.md")], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_gas_in_the_manual_is_that_of_the_snapshot():
    manual = (ROOT / "docs/measurements.md").read_text()
    for row in (ROOT / "tests/contracts/gas.txt").read_text().splitlines()[1:]:
        operation, *_, gas, _ = re.split(r" {2,}", row)
        assert re.search(rf"\| {re.escape(operation)} \|[\d, ]*\| {gas} \|", manual), row
