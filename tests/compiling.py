"""Many tests compile the same sources. In one run of the suite, vyper compiles each set once."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

from shiftora.files import write_atomically

INSTALLED = Path(sys.executable).with_name("vyper")
CHECKOUT = Path(__file__).parents[1]


def remembering(run, memory):
    """Wraps `compiler._run`. Only the successes of this environment's own vyper are kept."""

    def remembered(command, folder=None, text=""):
        is_ours = Path(command[0]) == INSTALLED and "PYTHONPATH" not in os.environ
        if not is_ours or (folder and CHECKOUT.is_relative_to(folder)):  # too much to search
            return run(command, folder, text)
        key = json.dumps([command, text, folder and _what_vyper_can_read(folder)])
        file = memory / hashlib.sha256(key.encode()).hexdigest()
        if file.exists():
            return subprocess.CompletedProcess(command, 0, *json.loads(file.read_text()))
        done = run(command, folder, text)
        if not done.returncode and not (folder and folder.name in done.stdout):
            write_atomically(file, json.dumps([done.stdout, done.stderr]))
        return done

    return remembered


def _what_vyper_can_read(folder):
    """Its output names installed modules by a relative path, so the folder's depth counts too."""
    files = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    sources = [path for path in files if path.suffix in (".vy", ".vyi")]
    words = b" ".join(path.read_bytes() for path in sources)
    sources += [path for path in files if path.suffix == ".json" and path.stem.encode() in words]
    contents = {str(path.relative_to(folder)): path.read_bytes().hex() for path in sources}
    return os.path.relpath(sys.prefix, folder), contents
