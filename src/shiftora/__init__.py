"""Shiftora's public names. Everything in its submodules may change between releases."""

import importlib
from typing import TYPE_CHECKING, Any

from shiftora.errors import BadInput, ShiftoraError

if TYPE_CHECKING:
    from shiftora.games.refusal import Refusal
    from shiftora.library import Expected, assert_receipt, predict

__all__ = ["BadInput", "Expected", "Refusal", "ShiftoraError", "assert_receipt", "predict"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line does not pay for it."""
    if name not in __all__:
        raise AttributeError(f"module 'shiftora' has no attribute {name!r}")
    module = "games.refusal" if name == "Refusal" else "library"
    return getattr(importlib.import_module(f"shiftora.{module}"), name)
