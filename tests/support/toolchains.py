"""Python programs whose pins conflict with Ape's. Each gets its own packages in .tools/."""

import shlex
import subprocess
import sys

from filelock import FileLock

from tests.support.programs import TOOLS, unavailable

_MOCCASIN = ["moccasin==0.4.4", "titanoboa-zksync==0.2.10", "tomlkit==0.13.3", "tomli-w==1.2.0"]
_OLD_VYPER = ["vyper==0.3.7", "asttokens==2.0.5", "semantic-version==2.10.0", "six==1.17.0"]


def install_mox(folder):
    _launcher(folder / "mox", "moccasin", _MOCCASIN)


def install_old_vyper(home):
    """Vyper 0.3.7, where vvm keeps the compilers that Ape and titanoboa download."""
    _launcher(home / ".vvm/vyper-0.3.7", "vyper", _OLD_VYPER)


def _launcher(path, module, packages):
    """What `packages` lack comes from this environment."""
    folder = TOOLS / packages[0].replace("==", "-")
    TOOLS.mkdir(exist_ok=True)
    with FileLock(f"{folder}.lock", timeout=280):
        if not folder.exists():
            # Vyper 0.3.7 asks for Python 3.10, and runs on later ones.
            install = "-m", "pip", "install", "--quiet", "--no-deps", "--ignore-requires-python"
            if subprocess.run([sys.executable, *install, "--target", folder, *packages]).returncode:
                unavailable(f"pip could not fetch {packages[0]}")
    command = shlex.join(["env", f"PYTHONPATH={folder}", sys.executable, "-m", module])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    path.chmod(0o755)
