"""Saying how a transaction differs from the one that was approved."""

from typing import NamedTuple

from shiftora.evidence.compare import differing_fields
from shiftora.evidence.cost import ether
from shiftora.evidence.directory import Directory
from shiftora.evidence.facts import Transaction
from shiftora.evidence.plan import Plan, PlannedStep, Step


class Alteration(NamedTuple):
    field: str
    reviewed: str
    actual: str


def call_difference(planned: PlannedStep | None, made: Step | None, directory: Directory) -> str:
    """The rest of a sentence whose subject is the call."""
    if made is None:
        assert planned is not None
        return f"is missing: {directory.title(planned)}"
    if planned is None:
        return f"was not reviewed: it goes to {made.to}, with {ether(made.value)}"
    step, function = planned.step, directory.function(planned.step)
    if made.to != step.to:
        places = (each.to or "a new contract" for each in (made, step))
        return "is not the reviewed call: it goes to {}, not to {}".format(*places)
    if made.data == step.data:
        return f"sent other ether than was reviewed: {ether(made.value)}, not {ether(step.value)}"
    ours, theirs = (function and function.arguments(each.data) for each in (step, made))
    if function and ours and theirs and ours != theirs:
        fields = differing_fields(function.shown(ours), function.shown(theirs))
        return f"is not the reviewed call: {'; '.join(f'{function.name}.{f}' for f in fields)}"
    return f"is not the reviewed call: it has other {'data' if made.to else 'init code'}"


def alterations(plan: Plan, transaction: Transaction) -> list[Alteration]:
    """What a wallet changed between the approval and the mined transaction."""
    if not (plan.steps and plan.fee_cap):
        return []
    first, cap = plan.steps[0], plan.fee_cap
    pairs: dict[str, tuple[object, object]] = {
        "from": (plan.sender, transaction.sender),
        "to": (first.to, transaction.to),
        "calldata": (first.data, transaction.data),
        "value": (first.value, transaction.value),
        "nonce": (plan.nonce, transaction.nonce),
        "gas_limit": (first.gas_limit, transaction.gas_limit),
        "max_fee_per_gas": (cap.max_fee_per_gas, transaction.max_fee),
        "max_priority_fee_per_gas": (cap.max_priority_fee_per_gas, transaction.tip),
    }
    return [
        Alteration(field, _as_text(reviewed), _as_text(actual))
        for field, (reviewed, actual) in pairs.items()
        if reviewed != actual
    ]


def _as_text(value: object) -> str:
    return f"0x{value.hex()}" if isinstance(value, bytes) else str(value).lower()
