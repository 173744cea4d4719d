"""What a process leaves behind when it is killed while anvil runs for it."""

import os
import subprocess
import sys
from itertools import repeat

from shiftora.retries import poll
from tests.support.anvil import anvil

FORK = """
import sys
from shiftora.rpc.node import Node
from shiftora.rpc.relay import Relay
from shiftora.workflows.predict.forking import forked

with forked(Relay(Node.at(sys.argv[1]), 31337, 0)):
    print("forked", flush=True)
    input()
"""


def test_a_killed_preview_leaves_no_temporary_folder(tmp_path, with_anvil):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with (
        anvil() as url,
        subprocess.Popen([sys.executable, "-c", FORK, url], env=env, **pipes) as preview,
    ):
        assert preview.stdout.readline() == "forked\n"
        assert list(tmp_path.iterdir())
        preview.kill()
    assert poll(lambda: list(tmp_path.iterdir()), bool, 60, repeat(0.01)) == []
