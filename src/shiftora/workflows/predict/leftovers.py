"""Keeping what frameworks save about a fork away from what they save about the real chain.

They file both under the chain's id, which the fork shares.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

_TITANOBOAS_CACHE = ".cache", "titanoboa", "fork"
"""Under the home folder. No setting moves it."""


class Scratch:
    """Where one run of a script saves such things."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.home, self._broadcast = folder / "home", folder / "broadcast"
        if (earlier := Path(os.environ.get("FOUNDRY_BROADCAST", "broadcast"))).is_dir():
            shutil.copytree(earlier, self._broadcast)  # a script may look up a deployment there
        self._earlier = set(self._broadcast.rglob("*"))
        self.variables = {
            "HOME": str(self.home),
            "FOUNDRY_BROADCAST": str(self._broadcast),
            "FOUNDRY_NO_STORAGE_CACHING": "true",
        }

    @property
    def forge_ran(self) -> bool:
        return set(self._broadcast.rglob("*")) != self._earlier


@contextmanager
def scratch_for(url: str) -> Iterator[Scratch]:
    """`url` is the fork's."""
    with tempfile.TemporaryDirectory(prefix="shiftora-script-") as folder:
        scratch = Scratch(Path(folder))
        with _mirrored(Path.home(), scratch.home, _TITANOBOAS_CACHE), _forges_notes_kept(url):
            yield scratch


@contextmanager
def _mirrored(real: Path, mirror: Path, hidden: Sequence[str]) -> Iterator[None]:
    """`mirror` links to all in `real` but the path `hidden`. What is added goes to `real` after."""
    name, *deeper = hidden
    mirror.mkdir()
    with suppress(OSError):  # there may be no such folder
        for entry in real.iterdir():
            if entry.name != name:
                (mirror / entry.name).symlink_to(entry.absolute())
    try:
        if deeper:
            with _mirrored(real / name, mirror / name, deeper):
                yield
        else:
            yield
    finally:
        for entry in mirror.glob("*"):
            if entry.name != name and entry.resolve() != (real / entry.name).resolve():
                with suppress(OSError):  # then the script could not have written there either
                    _copy(entry, real / entry.name)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir() and not source.is_symlink():
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
    else:
        shutil.copy2(source, target, follow_symlinks=False)


@contextmanager
def _forges_notes_kept(url: str) -> Iterator[None]:
    """forge notes each run's node for `--resume`, in the folder that also tracks its builds."""
    cache = Path(os.environ.get("FOUNDRY_CACHE_PATH", "cache"))
    notes = "*.sol/*/**/*.json"
    earlier = {path: path.read_bytes() for path in cache.glob(notes)}
    try:
        yield
    finally:
        for path in [each for each in cache.glob(notes) if url.encode() in each.read_bytes()]:
            if path in earlier:
                path.write_bytes(earlier[path])
            else:
                path.unlink()
