"""The record: a plan's steps that one transaction made, and the mined evidence for its verdict."""

from functools import cached_property
from typing import Any, Self

from shiftora.errors import Refused
from shiftora.evidence import encoding, inclusion
from shiftora.evidence.checks import PASSED, Check, Verdict, failed, not_checked
from shiftora.evidence.document import Document, Hash, Hex
from shiftora.evidence.effects import Effects
from shiftora.evidence.encoding import ADDRESS, HASH, QUANTITY, Fields
from shiftora.evidence.facts import Header, Mined, Receipt, Transaction
from shiftora.evidence.plan import Plan

UNPROVEN = not_checked("inclusion not proven, so the receipt is the word of whoever gave it")

_READ: dict[str, Fields] = {
    "transaction": {
        "type": QUANTITY,
        "hash": HASH,
        "from": ADDRESS,
        **{key: encoding.ANY_TRANSACTION[key] for key in ("nonce", "to", "input")},
    },
    "receipt": {
        **dict.fromkeys(("status", "gasUsed", "transactionIndex"), QUANTITY),
        "logs": encoding.RECEIPT["logs"],
    },
    "header": {"number": QUANTITY, "hash": HASH, "timestamp": QUANTITY},
}
"""What a verdict reads from the evidence, which it must have even where there are no proofs."""


class Record(Document):
    KIND = "record"
    SEALED = True

    verdict: Verdict
    plan: Plan
    """It has no steps if nothing predicted the transaction."""
    replaces: Hash | None
    """The hash that was sent, if another transaction was mined with its nonce."""
    transaction: dict[str, Any]
    receipt: dict[str, Any]
    header: dict[str, Any]
    observed: Effects | None = None
    """What a trace showed. No proof covers it, so without a node it is the record's word."""
    proofs: dict[str, list[Hex]] | None
    """Absent where the chain's formats are unknown, so that inclusion is not proven."""

    @classmethod
    def of(
        cls,
        verdict: Verdict,
        plan: Plan,
        mined: Mined,
        replaces: str | None,
        proofs: dict[str, list[str]] | None,
        observed: Effects | None = None,
    ) -> Self:
        return cls(
            verdict=verdict,
            plan=plan,
            replaces=replaces,
            transaction=inclusion.transaction_of(mined.transaction.raw),
            receipt=inclusion.receipt_of(mined.receipt.raw),
            header=inclusion.header_of(mined.header.raw),
            proofs=proofs,
            observed=observed,
        )

    @cached_property
    def mined(self) -> Mined:
        """Refuses evidence that is malformed."""
        try:
            for name, fields in _READ.items():
                part = getattr(self, name)
                encoding.pack(fields, {key: part[key] for key in fields if key in part}, name)
            place = {
                "transactionHash": self.transaction["hash"],
                "blockNumber": self.header["number"],
                "blockHash": self.header["hash"],
            }
            return Mined(
                Header.from_json(self.header),
                Transaction.from_json(self.transaction),
                Receipt.from_json(self.receipt | place),
            )
        except encoding.Malformed as error:
            raise Refused(f"the record is malformed: its {error}") from None
        except (TypeError, ValueError):
            raise Refused("the record's transaction, receipt or header is malformed") from None

    def inclusion(self) -> Check:
        try:
            if self.proofs is not None:
                inclusion.check_inclusion(self.header, self.transaction, self.receipt, self.proofs)
                return PASSED
            if encoding.signed_fields(self.transaction["type"]):
                inclusion.check_transaction(self.transaction)
        except inclusion.BadProof as error:
            return failed(f"the record's evidence does not hold: {error}")
        return UNPROVEN
