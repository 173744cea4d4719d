"""Unsigned transactions in the forms that other signers read."""

import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from eth_utils.hexadecimal import encode_hex

from shiftora.errors import Refused
from shiftora.evidence.document import hash_of
from shiftora.evidence.plan import Plan
from shiftora.evidence.safe import require_unambiguous
from shiftora.rpc import calls, snapshot
from shiftora.rpc.node import Node
from shiftora.rpc.signers import Unsigned
from shiftora.text import plain
from shiftora.workflows.check.release.rest import require_none_made
from shiftora.workflows.predict.cautions import cautions_of
from shiftora.workflows.predict.opening import open_file
from shiftora.workflows.predict.proposal import Proposal
from shiftora.workflows.send.safe_batch import (
    SafeChoices,
    SafeHashes,
    hashes_of,
    require_as_approved,
)
from shiftora.workflows.store import documents

_KIND = "an export"


class Exported(NamedTuple):
    fields: dict[str, Any]
    transactions: list[tuple[str, Unsigned]]
    """Each with what it does."""
    hashes: Sequence[SafeHashes] = ()


class SafeNode(NamedTuple):
    """A node that may be asked about a Safe's batch."""

    node: Node
    named: bool
    """Whether the user named it. One that was only found may be of another chain."""
    choices: SafeChoices


def export(
    sources: Sequence[Path],
    for_safe: bool,
    out: Path | None,
    say: Callable[[str], None],
    asking: SafeNode | None = None,
) -> Exported:
    """The transactions of some reviews, or of a preview. No node and no key is needed."""
    if out:
        documents.require_replaceable(out, _is_export, _KIND)
    proposals = [_opened(source, for_safe, say) for source in sources]
    unsigned = [each for proposal in proposals for each in proposal.transactions()]
    if not unsigned:
        raise Refused("there is nothing to sign: every contract of the preview is already there")
    if len({(each.plan.sender, each.plan.chain_id) for each in proposals}) > 1:
        raise Refused("these are for different wallets or chains; export them one at a time")
    titles = [each.directory.title(step) for each in proposals for step in each.plan.steps]
    plan = Plan.joined([proposal.plan for proposal in proposals])
    if for_safe:
        fields = as_safe_batch(plan.sender, unsigned, "; ".join(map(plain, titles)), time.time())
    else:
        fields = as_requests(plan.sender, unsigned)
    if for_safe and any(each.least_gas for each in plan.steps):
        say(
            "Note: a call can succeed though a call inside it runs out of gas. It matches only "
            "if an account executes it directly, with a gas limit half as much again as it uses."
        )
    hashes = _checked_hashes(asking, proposals, plan, say) if for_safe else []
    if out:
        documents.save_json(fields, out, _is_export, _KIND)
    return Exported(fields, list(zip(titles, unsigned, strict=True)), hashes)


def _checked_hashes(
    asking: SafeNode | None, proposals: Sequence[Proposal], plan: Plan, say: Callable[[str], None]
) -> list[SafeHashes]:
    """There is a hash only for a batch that would do as approved."""
    if asking is None or not (asking.named or _has_the_safe(asking.node, plan)):
        say("The calls were not tried in order, and the Safe's hash is not known; --rpc does both.")
        return []
    now = snapshot.take(
        asking.node.reader(), plan.sender, lambda _: [], plan.chain_id, plan.block or 0
    )
    hashes = list(hashes_of(now, [each.step for each in plan.steps], asking.choices))
    for proposal in proposals:
        require_none_made(asking.node, proposal)
    require_as_approved(now, proposals)
    return hashes


def _has_the_safe(node: Node, plan: Plan) -> bool:
    chain_id, head = node.batch(calls.chain_id(), calls.head())
    return chain_id == plan.chain_id and bool(node.ask(calls.code(plan.sender, head.number)))


def _opened(source: Path, for_safe: bool, say: Callable[[str], None]) -> Proposal:
    proposal = open_file(source)
    if (expiry := proposal.plan.expires_at) is None:
        for caution in cautions_of(proposal):
            say(f"Note: {caution}")
    elif not for_safe and (left := int(expiry - time.time())) < 60:
        when = f"expires in {left} s" if left > 0 else "has expired"
        say(f"{source} {when}; a review made with --valid-for SECONDS lasts longer.")
    return proposal


def _is_export(fields: dict[str, Any]) -> bool:
    """Many programs' files have `transactions`. A batch that was edited is its editor's."""
    meta = fields.get("meta")
    if not isinstance(meta, dict):
        return fields.keys() == {"transactions", "signing_hashes"}
    unnamed = {key: value for key, value in meta.items() if key != "checksum"} | {"name": None}
    checksum = safe_checksum(fields | {"meta": unnamed})
    return (meta.get("name"), meta.get("checksum")) == ("Shiftora", checksum)


def as_requests(sender: str, transactions: list[Unsigned]) -> dict[str, Any]:
    if len({each.nonce for each in transactions}) < len(transactions):
        raise Refused("two of these have one nonce, so only one can be mined; export one at a time")
    return {
        "transactions": [each.request(sender) for each in transactions],
        "signing_hashes": [each.signing_hash for each in transactions],
    }


def as_safe_batch(
    safe: str, transactions: list[Unsigned], about: str, now: float
) -> dict[str, Any]:
    """A file for Safe's Transaction Builder. The Safe makes the calls, so nonces and fees go."""
    if any(each.step.to is None for each in transactions):
        raise Refused("a Safe makes calls, not plain creations; make a preview with --salt")
    require_unambiguous([each.step for each in transactions])
    meta = {"name": None, "description": about, "createdFromSafeAddress": safe}
    batch = {
        "version": "1.0",
        "chainId": str(transactions[0].chain_id),
        "createdAt": int(now * 1000),
        "meta": meta,
        "transactions": [
            {"to": to, "value": str(value), "data": encode_hex(data)}
            for to, value, data in (each.step for each in transactions)
        ],
    }
    return batch | {"meta": meta | {"name": "Shiftora", "checksum": safe_checksum(batch)}}


def safe_checksum(batch: dict[str, Any]) -> str:
    """The Transaction Builder warns of a file without this. It is taken while `name` is null."""
    return hash_of(_flattened(batch).encode())


def _flattened(value: Any) -> str:
    """JSON, except that an object is its list of sorted keys, then each value and a comma."""
    if isinstance(value, dict):
        keys = sorted(value)
        return "{" + _flattened(keys) + "".join(_flattened(value[key]) + "," for key in keys) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_flattened, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
