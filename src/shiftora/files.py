"""Where Shiftora keeps its own files, and how any file is written."""

import os
import secrets
from pathlib import Path

import platformdirs

from shiftora.errors import BadInput


def home() -> Path:
    """The folder for practice games and transactions in flight: `SHIFTORA_HOME` or the user's."""
    return typed_path(os.environ.get("SHIFTORA_HOME") or platformdirs.user_data_dir("shiftora"))


def typed_path(text: str | os.PathLike[str]) -> Path:
    """A path from a user. No shell expands the `~` in `--out=~/plan.json` or in a .env file."""
    return Path(os.path.expanduser(text))  # noqa: PTH111  # Path's own raises for `~nobody_here`


def write_atomically(path: Path, text: str) -> None:
    """After a crash the file holds its old text or the new one; after a return, the new one."""
    scratch = path.parent / f".{path.name}.{secrets.token_hex(4)}.tmp"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with scratch.open("x", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
        _sync_folder(path.parent)
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from error


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":  # elsewhere a folder cannot be opened
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
