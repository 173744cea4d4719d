"""What only a whole preview states: its new contracts, and what it does to the existing ones."""

from collections.abc import Mapping, Sequence
from typing import Any

from shiftora.evidence.cost import RollupFees
from shiftora.evidence.document import Address, Count, Hash, Hex, Part
from shiftora.evidence.effects import Effects, ether_changes
from shiftora.evidence.manifest import Deployed


class Creation(Part):
    """A contract that a release creates. The gas is its step's, unless a contract makes it."""

    address: Address
    step: Count | None
    """The index of the step that creates it. None if its salt's address holds it already."""
    nonce: Count | None
    salt: Hash | None = None
    build: str | None = None
    """The build's name, where the contract has another, as `Pool_2` has."""
    build_hash: Hash | None = None
    """Of a user's own build, which is kept beside the preview."""
    source_hash: Hash | None
    """None for unknown code, which no build matches."""
    init_code_hash: Hash
    """Of the build's init code, without the arguments."""
    runtime_hash: Hash | None
    """None if the immutables cannot be known before the contract is created."""
    init_code_size: Count
    """With the arguments."""
    runtime_size: Count
    arguments: dict[str, Any] = {}
    encoded_arguments: Hex = "0x"
    gas: Count = 0
    gas_limit: Count = 0
    rollup_fees: RollupFees | None = None


class Change(Part):
    """A view with no arguments whose answer a release changes. None is no answer."""

    contract: str
    view: str
    before: Any
    after: Any
    approximate: bool = False
    """Whether it depends on the block, and so is not compared."""


def outflows_of(steps: Sequence[Effects], existing: Mapping[str, Deployed]) -> dict[str, int]:
    changes = ether_changes(each for step in steps for each in step.payments or ())
    lost = {name: -changes.get(deployed.address, 0) for name, deployed in existing.items()}
    return {name: wei for name, wei in lost.items() if wei > 0}
