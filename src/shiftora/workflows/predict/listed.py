"""Reading the steps from a list of transactions: our export, a Safe's batch, or forge's dry run."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from shiftora.builds.abi import AbiFunction
from shiftora.builds.arguments import parse_arguments, parse_value
from shiftora.errors import BadInput, Refused
from shiftora.evidence.facts import Json
from shiftora.evidence.labels import Label, joined_labels
from shiftora.evidence.plan import MAX_STEPS, Step
from shiftora.workflows.predict import transaction_builder
from shiftora.workflows.store import documents

T = TypeVar("T")

_TYPES = {"to": "address", "from": "address", "createdFromSafeAddress": "address"}
_TYPES |= {"data": "bytes", "input": "bytes", "value": "uint256", "operation": "uint8"}
_TYPES |= {"nonce": "uint64", "chainId": "uint64", "chain": "uint64"}
_IDENTIFIER = re.compile(r"[A-Za-z_$][\w$]{0,63}", re.ASCII)


@dataclass(frozen=True)
class Listed:
    """The sender, the chain and the nonce are None where the file does not say."""

    steps: list[Step]
    sender: str | None
    chain_id: int | None
    nonce: int | None = None
    """Of the first step. From any other nonce, a plain creation lands at another address."""
    labels: Mapping[str, Label] = field(default_factory=dict)
    """The functions that the file names, by the address that is called."""


def steps_from_file(path: Path) -> Listed:
    fields = documents.read_fields(path)
    with documents.naming(path):
        entries = _entries(fields)
        steps, senders, chains, nonces, labels = [], [], [], [], []
        for number, outer in enumerate(entries, 1):
            with documents.naming(f"transaction {number}"):
                # forge puts its own notes around each transaction.
                inner, of_a_safe = outer.get("transaction"), "meta" in fields
                entry = inner if isinstance(inner, dict) and not of_a_safe else outer
                steps.append(_step(entry, of_a_safe))
                labels.append(_labels(outer, steps[-1]))
                senders.append(_field(entry, "from"))
                chains.append(_field(entry, "chainId"))
                nonces.append(_field(entry, "nonce"))
        if isinstance(fields.get("meta"), dict):
            senders.append(_field(fields["meta"], "createdFromSafeAddress"))
        chains += [_field(fields, "chainId"), _field(fields, "chain")]
        sender, chain_id = _only(senders, "sender"), _only(chains, "chain")
        return Listed(steps, sender, chain_id, nonces[0], joined_labels(*labels))


def _entries(fields: Json) -> list[Json]:
    if "deployments" in fields:
        raise BadInput("it is forge's file for several chains; run the script for one at a time")
    entries = fields.get("transactions")
    if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
        raise BadInput(
            'it has no list of "transactions"; it should be what `shiftora export` writes, '
            "a batch of Safe's Transaction Builder, or forge's dry-run file"
        )
    if not entries:
        raise Refused("it lists no transaction, so there is nothing to preview")
    if len(entries) > MAX_STEPS:
        raise Refused(f"it lists more than {MAX_STEPS:,} transactions; split the release")
    return entries


def _step(entry: Json, of_a_safe: bool) -> Step:
    if _field(entry, "operation"):
        raise Refused("it is a delegate call, and a release holds only calls and creations")
    if entry.get("authorizationList") or entry.get("blobVersionedHashes"):
        raise Refused(
            "it has blobs or authorizations, and a release holds only calls and creations"
        )
    given = {_field(entry, "data"), _field(entry, "input"), _described_call(entry)} - {None}
    if len(given) > 1:
        raise BadInput("it gives its data in two ways, which disagree")
    to, data = _field(entry, "to"), next(iter(given), None) or b""
    if to is None and (of_a_safe or not data):
        raise BadInput('it has no "to"')
    value = _field(entry, "value") or 0
    if of_a_safe:
        transaction_builder.require_plain_entry(entry)
    return Step(to, value, data)


def _described_call(entry: Json) -> bytes | None:
    """The Transaction Builder stores a call from its form as the function and the typed text."""
    method, typed = entry.get("contractMethod"), entry.get("contractInputsValues") or {}
    if not method or (not typed and entry.get("data") not in (None, "")):
        return None
    try:
        if method["name"] in ("receive", "fallback"):
            return None
        function = AbiFunction(method)
        keys = [each.get("name") or str(n) for n, each in enumerate(method["inputs"])]
        if missing := [key for key in keys if key not in typed]:
            raise BadInput(f'"contractInputsValues" has no value for {missing[0]}')
        values = [
            {"1": True, "0": False}.get(typed[key], typed[key]) if type_ == "bool" else typed[key]
            for key, type_ in zip(keys, function.types, strict=True)
        ]
        arguments = parse_arguments(function, values)
        for key, parameter in zip(keys, method["inputs"], strict=True):
            transaction_builder.require_plain_argument(key, parameter, typed[key])
        return function.calldata(arguments)
    except BadInput:
        raise
    except Exception:  # eth-abi turns down a malformed type in many ways
        raise BadInput('its "contractMethod" does not describe a function') from None


def _labels(entry: Json, step: Step) -> dict[str, Label]:
    """The function that the file names, if its selector and its types give exactly the data."""
    method, signature = entry.get("contractMethod"), entry.get("function")
    try:
        function = (
            AbiFunction({"type": "function", "outputs": []} | _name_and_inputs(method))
            if method
            else AbiFunction.from_signature(signature or "")
        )
        arguments = function.arguments(step.data) if function else None
        if function and arguments is not None and function.calldata(arguments) == step.data:
            return {step.to: Label(abi=[function.entry])} if step.to else {}
    except Exception:  # eth-abi turns down a malformed type in many ways
        pass
    return {}


def _name_and_inputs(method: Json) -> Json:
    def parameter(given: Json) -> Json:
        name = given.get("name") or ""
        kept = {"name": name if _IDENTIFIER.fullmatch(name) else "", "type": given["type"]}
        components = [parameter(each) for each in given.get("components") or ()]
        return kept | ({"components": components} if components else {})

    if not _IDENTIFIER.fullmatch(method["name"]):
        raise ValueError("no function has such a name")
    return {"name": method["name"], "inputs": list(map(parameter, method["inputs"]))}


def _field(fields: Json, name: str) -> Any:
    if fields.get(name) in (None, ""):
        return None
    try:
        return parse_value(_TYPES[name], fields[name])
    except ValueError as error:
        raise BadInput(f'"{name}": {error}') from None


def _only(values: Iterable[T | None], noun: str) -> T | None:
    first, *others = dict.fromkeys(each for each in values if each is not None) or [None]
    if others:
        raise Refused(f"it names the {noun}s {first} and {others[0]}, but a release has one {noun}")
    return first
