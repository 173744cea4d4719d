"""The plan: steps in order, what each should do, and the terms for sending them. It is the file.

A review is a plan of one step that expires, and a preview is a plan that does not. A journal and
a record hold the part of a plan that one transaction makes.
"""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal, NamedTuple, Self

import pydantic

from shiftora.errors import Refused
from shiftora.evidence import cost
from shiftora.evidence.cost import FeeCap, RollupFees
from shiftora.evidence.creation import FACTORY, create2_address, created_address
from shiftora.evidence.document import Address, Count, Data, Document, Hash, Part, Wei
from shiftora.evidence.effects import Effects
from shiftora.evidence.facts import account_topic
from shiftora.evidence.labels import Label, joined_labels
from shiftora.evidence.manifest import Deployed
from shiftora.evidence.preview_parts import Change, Creation
from shiftora.evidence.tokens import Token

LIFETIME = 60
"""Seconds for which a review may be submitted, unless its maker says otherwise."""
MAX_LIFETIME = 7 * 86_400
MAX_STEPS = 2_000

_OF_A_WHOLE_PREVIEW = (
    "salt",
    "compiler",
    "settings",
    "contracts",
    "existing",
    "changes",
    "outflows",
    "unused_addresses",
    "script_cautions",
    "balance",
)


class Step(NamedTuple):
    """One call or creation."""

    to: str | None
    value: int
    data: bytes

    @property
    def salt(self) -> bytes | None:
        """If it asks the standard CREATE2 factory for a contract."""
        return self.data[:32] if self.to == FACTORY and len(self.data) > 32 else None

    @property
    def init_code(self) -> bytes | None:
        """Of a plain or a salted creation."""
        return self.data[32:] if self.salt else None if self.to else self.data

    def created_address(self, sender: str, nonce: int) -> str | None:
        """Where a plain or a salted creation puts its contract."""
        if self.salt:
            return create2_address(self.salt, self.data[32:])
        return None if self.to else created_address(sender, nonce)


class Move(Part):
    """What a contract's rules say of a step: its account's state before it, and after it.

    Only the rules can read those. Both are None for a write that they refuse.
    """

    game: str
    before: dict[str, Any] | None
    after: dict[str, Any] | None


class _StoredStep(Part):
    to: Address | None
    value: Wei = 0
    data: Data


class PlannedStep(Effects, _StoredStep):
    """A step, the effects that are expected of it, and the gas that is approved for it."""

    account: Address | None = None
    """Who makes it, if not the plan's sender. One transaction may bundle several accounts."""
    runtime_hash: Hash | None = None
    """Of the contract that is called, if that can be known beforehand."""
    move: Move | None = None
    gas: Count | None = None
    """The estimate."""
    gas_limit: Count | None = None
    """None if nobody approved the step: it was predicted afterwards, to check another client."""
    least_gas: Count | None = None
    """For a call that can succeed with less gas and do less: a limit that gives the whole run."""
    rollup_fees: RollupFees | None = None

    @pydantic.model_validator(mode="after")
    def _calls_the_code_that_it_names(self) -> Self:
        if self.runtime_hash and self.is_creation:
            raise ValueError("a creation calls no contract, so it has no runtime_hash")
        return self

    @property
    def step(self) -> Step:
        return Step(self.to, self.value, self.data)

    @property
    def approved(self) -> bool:
        return self.gas_limit is not None

    @property
    def is_creation(self) -> bool:
        return self.step.init_code is not None

    @property
    def contract(self) -> str | None:
        """The address that it is about."""
        return self.creates[0].address if self.creates and self.is_creation else self.to

    @property
    def addresses(self) -> list[str]:
        """Those that it calls, creates, makes log or writes to."""
        touched = *self.creates, *(self.events or ()), *(self.storage or ())
        others = (each.address for each in touched)
        return list(dict.fromkeys(filter(None, (self.contract, *others))))

    def addresses_to_label(self, booked: Iterable[str]) -> list[str]:
        """Its `addresses`, and each of an address book's that it has anything to do with, if only
        as an argument or a key."""
        writes, payments = self.storage or (), self.payments or ()
        words = [self.data, self.returned or b"", *(it.after.to_bytes(32) for it in writes)]
        words += [it.before.to_bytes(32) for it in writes]
        words += [each.key for it in writes for each in it.path]
        words += [word for it in self.events or () for word in it.words]
        parties = {*self.addresses, *(at for it in payments for at in (it.payer, it.payee))}
        parties |= {at for ran in self.implementations.values() for at in ran}
        held = b"".join(words)
        mentioned = (at for at in booked if at in parties or account_topic(at) in held)
        return [*self.addresses, *mentioned]

    @property
    def shown_by(self) -> Literal["call", "event", "address"]:
        """What shows that the step was made.

        - `call`: the account made exactly this call, directly or as a Safe, and every log counts.
        - `event`: a move's log names its account, so any smart account or relayer may carry it.
        - `address`: the new contract's address follows from its code, so anyone may create it.
        """
        return "event" if self.move else "address" if self.step.salt else "call"

    @property
    def predicted_by(self) -> Literal["rules", "simulation", "build"]:
        """A creation that does nothing else needs no simulation's word: its code is its build's."""
        by_build = self.is_creation and not (self.events or self.storage or self.payments)
        return "rules" if self.move else "build" if by_build else "simulation"


class Plan(Document):
    SEALED = True

    chain_id: Count
    sender: Address
    sender_is_contract: bool = False
    """Such as a Safe. Whoever executes its transaction pays, at their own fees."""
    block: Count | None = None
    """The block that it was predicted at."""
    nonce: Count | None = None
    """The first step's. This and the fee cap are None if nobody approved the plan."""
    fee_cap: FeeCap | None = None
    unmined: Count = 0
    """The sender's earlier transactions that were still waiting; they may change the outcome."""
    expires_at: Count | None = None
    """Unix time."""
    valid_for: Annotated[int, pydantic.Field(ge=1, le=MAX_LIFETIME)] | None = None
    preview_digest: Hash | None = None
    """In a journal or a record: the preview that these steps are a part of."""
    preview_steps: Count | None = pydantic.Field(None, exclude_if=lambda count: count is None)
    """How many steps that has, so that none can be struck from a manifest's end unseen."""
    steps: list[PlannedStep] = []
    labels: dict[Address, Label] = {}
    tokens: dict[Address, Token] = {}

    # Only a whole preview fills in the rest.

    salt: Hash | None = None
    """With one, each step only creates a contract by the CREATE2 factory, so anyone may make it,
    in any order and at any nonce."""
    compiler: str | None = None
    """This and the settings are the first contract's. Each build has its own."""
    settings: dict[str, Any] = {}
    contracts: dict[str, Creation] = {}
    existing: dict[str, Deployed] = {}
    """The contracts of the manifest that it adds to."""
    changes: list[Change] | None = None
    """None if the views were not read."""
    outflows: dict[str, Wei] = {}
    """The ether that leaves the existing contracts, by name."""
    unused_addresses: list[Address] = []
    """Those that the steps name, and that have no code, no ether and no transaction."""
    script_cautions: list[str] = []
    """What only its making showed: an untruth that its script saw, or a release that it closes."""
    balance: Wei | None = None

    @pydantic.computed_field  # type: ignore[prop-decorator]
    @property
    def broadcast(self) -> bool:
        return False

    @pydantic.computed_field  # type: ignore[prop-decorator]
    @property
    def worst_cost(self) -> str:
        return str(self.worst_wei)

    @pydantic.computed_field  # type: ignore[prop-decorator]
    @property
    def shortfall(self) -> str | None:
        """A contract needs only the ether that it sends, as its executor pays for the gas."""
        sent = sum(each.value for each in self.approved)
        needed = sent if self.sender_is_contract else self.worst_wei
        return None if self.balance is None else str(max(needed - self.balance, 0))

    @pydantic.model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.nonce is None) != (self.fee_cap is None) or (self.approved and not self.fee_cap):
            raise ValueError("a plan with a gas limit, a nonce or a fee cap needs all three")
        if (self.expires_at is None) != (self.valid_for is None):
            raise ValueError("a review has both expires_at and valid_for")
        if self.unmined and not self.fee_cap:
            raise ValueError("only a plan with a nonce counts unmined transactions")
        if self.preview_steps is not None and not self.preview_digest:
            raise ValueError("only a part of a preview counts its steps")
        if self.preview_digest and (self.valid_for or any(step.move for step in self.steps)):
            raise ValueError("a review or a move is no part of a preview")
        for name in _OF_A_WHOLE_PREVIEW if self.kind != "preview" else ():
            if getattr(self, name) != Plan.model_fields[name].default:
                raise ValueError(f"only a whole preview has {name}")
        if self.outflows.keys() - self.existing.keys():
            raise ValueError("ether flows only out of the existing contracts")
        return self

    @property
    def kind(self) -> str:
        if self.expires_at is not None:
            return "review"
        return "preview" if self.balance is not None and not self.preview_digest else "plan"

    @property
    def digest(self) -> str:
        return str(self.as_json()["digest"])

    @property
    def worst_wei(self) -> int:
        """Every gas limit at the fee cap, with the ether that is sent and a rollup's other fees."""
        return sum(
            cost.worst_cost(each.gas_limit or 0, self.fee_cap, each.rollup_fees, each.value)
            for each in self.approved
            if self.fee_cap
        )

    @property
    def approved(self) -> list[PlannedStep]:
        return [step for step in self.steps if step.approved]

    @property
    def own_steps(self) -> list[PlannedStep]:
        """A bundle may also hold strangers' moves, which nobody approved."""
        return [step for step in self.steps if step.approved or not step.account]

    @property
    def effects(self) -> Effects:
        """Of all its steps, as far as each was predicted."""
        return Effects(
            events=[each for step in self.steps for each in step.events or ()],
            creates=[each for step in self.steps for each in step.creates],
            traced=True,
            storage=[each for step in self.steps for each in step.storage or ()],
            payments=[each for step in self.steps for each in step.payments or ()],
        )

    @property
    def only_moves(self) -> bool:
        """Whether it speaks only of some accounts' states, and not of the whole transaction."""
        return all(step.move for step in self.steps)

    def account_of(self, step: PlannedStep) -> str:
        return step.account or self.sender

    def addresses_to_label(self, steps: Iterable[PlannedStep]) -> set[str]:
        booked = [at for at, label in self.labels.items() if label.from_book]
        return {at for step in steps for at in step.addresses_to_label(booked)}

    def part(self, indexes: Sequence[int], preview_digest: str | None) -> Self:
        """What a journal or a record stores for these steps."""
        steps = [self.steps[index] for index in indexes]
        addresses = self.addresses_to_label(steps)
        terms = "chain_id", "sender", "block", "fee_cap", "unmined", "expires_at", "valid_for"
        return type(self)(
            **{name: getattr(self, name) for name in terms},
            sender_is_contract=self.sender_is_contract,
            nonce=None if self.nonce is None else self.nonce + indexes[0],
            preview_digest=preview_digest,
            preview_steps=len(self.steps) if preview_digest and not self.salt else None,
            steps=steps,
            labels={at: label for at, label in self.labels.items() if at in addresses},
            tokens={at: token for at, token in self.tokens.items() if at in addresses},
        )

    def made_by(self, sender: str) -> Self:
        """With no terms: for salted contracts that someone else created, which is as good."""
        unpriced = dict.fromkeys(("gas", "gas_limit", "rollup_fees"))
        steps = [step.model_copy(update=unpriced) for step in self.steps]
        no_terms = {"nonce": None, "fee_cap": None, "unmined": 0, "sender_is_contract": False}
        return self.model_copy(update={"sender": sender, "steps": steps, **no_terms})

    @classmethod
    def joined(cls, plans: Sequence[Self]) -> Self:
        """Several reviews that one transaction makes. The terms are the first one's, but for
        the latest block and the earliest expiry."""
        first, labels = plans[0], joined_labels(*(plan.labels for plan in plans))
        if len(chain_ids := {plan.chain_id for plan in plans}) > 1:
            raise Refused(f"its writes are for different chains: {sorted(chain_ids)}")
        steps = [
            step.model_copy(update={"account": None if account == first.sender else account})
            for plan in plans
            for step in plan.steps
            for account in [plan.account_of(step)]
        ]
        tokens = {address: token for plan in plans for address, token in plan.tokens.items()}
        blocks = (plan.block for plan in plans if plan.block is not None)
        expiries = (plan.expires_at for plan in plans if plan.expires_at is not None)
        strictest = {"block": max(blocks, default=None), "expires_at": min(expiries, default=None)}
        return first.model_copy(
            update={"steps": steps, "labels": labels, "tokens": tokens, **strictest}
        )
