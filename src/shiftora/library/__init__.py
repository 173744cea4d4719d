"""What other people's test suites call. It takes the objects of Ape, web3.py or titanoboa."""

import copy
from dataclasses import replace

from shiftora.builds.build import Build
from shiftora.builds.registry import current_build
from shiftora.games.library import Expected, predict
from shiftora.games.refusal import Refusal
from shiftora.library.logs import ANY, ExpectedLog, expect
from shiftora.library.receipts import assert_receipt

__all__ = [
    "ANY",
    "Expected",
    "ExpectedLog",
    "Refusal",
    "assert_receipt",
    "build",
    "expect",
    "predict",
]


def build(name: str) -> Build:
    """A packaged contract's current build, with its `abi`, `init_code` and `runtime_code`."""
    packaged = current_build(name)
    return replace(packaged, abi=copy.deepcopy(packaged.abi))
