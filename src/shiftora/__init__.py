"""Shiftora's public names. Everything in its submodules may change between releases."""

import importlib
from typing import TYPE_CHECKING, Any

from shiftora import extension
from shiftora.errors import BadInput, ShiftoraError

if TYPE_CHECKING:
    from shiftora.games.library import Expected, Refusal, build, predict
    from shiftora.library import ANY, ExpectedLog, assert_receipt, expect

__all__ = [
    "ANY",
    "BadInput",
    "Expected",
    "ExpectedLog",
    "Refusal",
    "ShiftoraError",
    "assert_receipt",
    "build",
    "expect",
    "predict",
]


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line does not pay for it."""
    if name in ("ANY", "ExpectedLog", "assert_receipt", "expect"):
        return getattr(importlib.import_module("shiftora.library"), name)
    if name in __all__ and (found := extension.load("library", name)):
        return found
    raise AttributeError(f"module 'shiftora' has no attribute {name!r}")
