"""The shell example of docs/contracts.md runs as written, on a node of the test's own."""

import os
import re
import subprocess

from tests.support.anvil import anvil
from tests.support.programs import ROOT, foundry


def test_cast_alone_plays_the_tiles():
    (script,) = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/contracts.md").read_text(), re.DOTALL)
    path = f"{foundry('cast').parent}{os.pathsep}{os.environ['PATH']}"
    with anvil() as url:
        script, replaced = re.subn(r"http://127\.0\.0\.1:8545", url, script)
        assert replaced == 1
        shell = subprocess.run(
            ["sh", "-ec", script],
            cwd=ROOT,
            env={**os.environ, "PATH": path},
            capture_output=True,
            text=True,
        )
    assert shell.returncode == 0, shell.stderr
    assert shell.stdout.count("1 (success)") == 2
    assert re.search(rf"\n1\n1\n{0x807654321}\b.*\n7\ntrue\n", shell.stdout)
