"""Shiftora's public names. Everything in its submodules may change between releases."""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from shiftora import extension
from shiftora.errors import BadInput, ShiftoraError

if TYPE_CHECKING:
    from shiftora.games.library import Expected, Refusal, build, predict
    from shiftora.library.effects import ObservedEffects, effects
    from shiftora.library.logs import ANY, ExpectedLog, expect
    from shiftora.library.receipts import assert_receipt

__all__ = [
    "ANY",
    "BadInput",
    "Expected",
    "ExpectedLog",
    "ObservedEffects",
    "Refusal",
    "ShiftoraError",
    "assert_receipt",
    "build",
    "effects",
    "expect",
    "predict",
]

_MODULES = {
    "ANY": "logs",
    "ExpectedLog": "logs",
    "expect": "logs",
    "assert_receipt": "receipts",
    "ObservedEffects": "effects",
    "effects": "effects",
}

if "boa" in sys.modules:  # `effects` is asked after a call, when it is too late to watch it
    importlib.import_module("shiftora.library.titanoboa").watch_writes()


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line does not pay for it."""
    if name in _MODULES:
        return getattr(importlib.import_module(f"shiftora.library.{_MODULES[name]}"), name)
    if name in __all__ and (found := extension.load("library", name)):
        return found
    raise AttributeError(f"module 'shiftora' has no attribute {name!r}")
