"""Rules: another way than simulation to know what a write does.

The core asks whether anyone has rules for some code, and knows no contract that has. This class
gives the answers where nobody has any, and the games subclass it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from shiftora import extension
from shiftora.builds.abi import Abi
from shiftora.errors import Refused, ShiftoraError
from shiftora.evidence.checks import Check, Checks, not_checked
from shiftora.evidence.directory import Directory
from shiftora.evidence.effects import Effects
from shiftora.evidence.facts import Mined
from shiftora.evidence.labels import Label
from shiftora.evidence.narrator import Narrator
from shiftora.evidence.plan import Plan, PlannedStep, Step
from shiftora.rpc.node import Call, Node
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows.store.contracts import Contracts

_NO_RULES = "this Shiftora has no rules for that contract"


@dataclass(frozen=True)
class Case:
    """A mined transaction, as it is put to the rules."""

    plan: Plan
    mined: Mined
    contracts: Contracts
    node: Node | None = None
    head: int = 0
    missing: str = ""
    """Why there is no node."""
    rechecked: bool = False
    """Whether the runner checked the plan just before signing, so that no check need be made."""
    complete: bool = False
    """Whether to predict, with the node, each move in the transaction that the plan lacks."""


@dataclass(frozen=True)
class Ruling:
    plan: Plan
    """The case's, with the moves that were added to it."""
    narrators: Mapping[str, Narrator] = field(default_factory=dict)
    """For each contract with rules that the transaction may have written to."""
    checks: Checks = field(default_factory=dict)
    """`rules` and `before`, where they apply."""
    refusal: str | None = None
    """Why the rules turn down a write that had no review. Such a plan has no record."""
    cause: str | None = None
    """Why a planned move did not happen."""
    board_changed: bool | None = None
    doubt: ShiftoraError | None = None
    """Set if the node may have hidden the state that the added moves were predicted from. It is
    raised in place of a verdict against them."""


class Rulebook:
    def name_of(self, contracts: Contracts, address: str, runtime_hash: str) -> str | None:
        """The contract's name, if there are rules for it."""
        return None

    def reads(self, runtime_hash: str, address: str, account: str, block: int) -> list[Call[Any]]:
        """What `predict` will ask a snapshot, so that it can share a round trip."""
        return []

    def predict(self, snapshot: Snapshot, step: Step, runtime_hash: str) -> PlannedStep:
        """A move, with no gas yet. One that the contract would revert is refused."""
        raise Refused(_NO_RULES)

    def predict_again(self, snapshot: Snapshot, planned: PlannedStep) -> Effects:
        """Refuses a move whose account is no longer in the state that it starts from."""
        raise Refused(_NO_RULES)

    def check(self, plan: Plan, contracts: Contracts) -> Check | None:
        """Whether each move follows from its rules, and no review simulates what they cover."""
        return not_checked(_NO_RULES) if any(step.move for step in plan.steps) else None

    def narrators(self, steps: Sequence[PlannedStep]) -> Mapping[str, Narrator]:
        return {}

    def fault_of_new(self, node: Node, address: str, code: bytes, head: int) -> str | None:
        """A chain that lacks an opcode may accept some code, and then fail every call to it."""
        return None

    def examine(self, case: Case) -> Ruling:
        check = self.check(case.plan, case.contracts)
        return Ruling(case.plan, checks={"rules": check} if check else {})


@cache
def rulebook() -> Rulebook:
    found: Rulebook = extension.load("rulebook", "GameRulebook", Rulebook)()
    return found


def directory_of(
    plan: Plan, contracts: Contracts, narrators: Mapping[str, Narrator] | None = None
) -> Directory:
    """The words for a plan: from the rules, the manifest's builds, and last the file's own."""
    moves = [step for step in plan.steps if step.move]
    narrators = {**(rulebook().narrators(moves) if moves else {}), **(narrators or {})}
    known = replace(contracts.directory, narrators=narrators, tokens=plan.tokens)
    labels = plan.labels
    if contracts.only_confirmed:  # a selector confirms a function's name and types, and no more
        labels = {
            address: Label(abi=[each.unnamed.entry for each in Abi(label.abi).functions])
            for address, label in labels.items()
        }
    return known.with_labels(labels).during(*plan.steps)
