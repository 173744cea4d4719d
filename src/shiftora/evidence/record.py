"""The record: what was predicted and the mined evidence for its verdict, checkable with no node."""

from typing import Annotated, Any, Self

import pydantic
from pydantic_core import PydanticCustomError

from shiftora.errors import Refused
from shiftora.evidence import encoding, inclusion
from shiftora.evidence.checks import PASSED, Check, failed, not_checked
from shiftora.evidence.document import Count, Hash, Hex, Part, Sealed, added_later
from shiftora.evidence.encoding import ADDRESS, HASH, QUANTITY, Fields
from shiftora.evidence.review import (
    AnyReview,
    Claim,
    EmittedLog,
    Prediction,
    Review,
    Simulation,
    Terms,
)
from shiftora.evidence.verdict import Difference, Finding, Verdict, differences, judge, logs_for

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


def _kind_of(write: Any) -> str:
    reviewed = "format" in write if isinstance(write, dict) else isinstance(write, Review)
    return "review" if reviewed else "prediction"


BatchedWrite = Annotated[
    Annotated[Review, pydantic.Tag("review")] | Annotated[Prediction, pydantic.Tag("prediction")],
    pydantic.Discriminator(_kind_of),
]


class Summary(Part):
    """What people look for in the evidence."""

    transaction_hash: Hash
    block: Count
    block_hash: Hash
    gas_used: Count
    logs: list[EmittedLog]
    """Those that the first claim is about."""


class Record(Sealed):
    KIND = "record"
    VERSION = 2

    verdict: Verdict
    review: AnyReview | None
    prediction: Prediction | None
    """In place of a review, for a transaction that another client sent."""
    batch: list[BatchedWrite] = added_later([])
    """The transaction's other writes to games."""
    replaces: Hash | None
    """The hash that was sent, if another transaction was mined with its nonce."""
    transaction: dict[str, Any]
    receipt: dict[str, Any]
    header: dict[str, Any]
    proofs: dict[str, list[Hex]] | None
    """Absent where the chain's formats are unknown, so that inclusion is not proven."""

    @pydantic.field_validator("review", mode="before")
    @classmethod
    def _is_an_object(cls, review: object) -> object:
        """Said here, as neither kind of review is to blame."""
        if not isinstance(review, dict | Terms | None):
            raise PydanticCustomError("dict_type", "Input should be an object")
        return review

    @pydantic.model_validator(mode="after")
    def _has_one_claim(self) -> Self:
        if (self.review is None) == (self.prediction is None):
            raise ValueError("a record holds either a review or a prediction")
        if self.batch and isinstance(self.review, Simulation):
            raise ValueError("a simulation is of a whole transaction, so it has no batch")
        return self

    @property
    def version(self) -> int:
        later = self.batch or (self.prediction and self.prediction.action.has_large_numbers)
        return 2 if later else self.review.version if self.review else 1

    @property
    def claim(self) -> Claim:
        claim = self.review or self.prediction
        assert claim is not None
        return claim

    @property
    def predictions(self) -> list[Prediction]:
        """Every claim that a game's rules made."""
        return [self.claim, *self.batch] if isinstance(self.claim, Prediction) else []

    @property
    def differences(self) -> list[Difference]:
        return differences(self.review, self.transaction) if self.review else []

    @property
    def seconds_late(self) -> int | None:
        """How long after a review expired its block was made; None if there is no review."""
        reviews = [self.review, *(each for each in self.batch if isinstance(each, Review))]
        expiries = [review.expires_at for review in reviews if review]
        return max(int(self.header["timestamp"], 16) - min(expiries), 0) if expiries else None

    @property
    def position(self) -> tuple[int, int]:
        """The block's number, and the transaction's index in it."""
        return int(self.header["number"], 16), int(self.receipt["transactionIndex"], 16)

    @property
    def summary(self) -> Summary:
        claim, logs = self.claim, self.receipt["logs"]
        if isinstance(claim, Prediction):
            own = logs_for(claim.contract, claim.account, logs)
            logs = [{"address": claim.contract, **dict(log)} for log in own]
        return Summary(
            transaction_hash=self.transaction["hash"],
            block=self.position[0],
            block_hash=self.header["hash"],
            gas_used=int(self.receipt["gasUsed"], 16),
            logs=[EmittedLog(**log) for log in logs],
        )

    def finding(self) -> Finding:
        substitute = self.replaces is not None
        return judge(self.claim, self.transaction, self.receipt, substitute, self.batch)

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

    def check(self) -> Check:
        """The `inclusion` check. Refuses evidence that is malformed or gives another verdict."""
        try:
            for name, fields in _READ.items():
                part = getattr(self, name)
                encoding.pack(fields, {key: part[key] for key in fields if key in part}, name)
            verdict, _ = self.finding().verdict, (self.differences, self.summary)
        except encoding.Malformed as error:
            raise Refused(f"the record is malformed: its {error}") from None
        except (TypeError, ValueError):
            raise Refused("the record's transaction, receipt or header is malformed") from None
        included = self.inclusion()
        if included.status != "failed" and verdict != self.verdict:
            raise Refused(f"the record says {self.verdict}, but its evidence says {verdict}")
        return included


UNPROVEN = not_checked("inclusion not proven, so the receipt is the word of whoever gave it")
