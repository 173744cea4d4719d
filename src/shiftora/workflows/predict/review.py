"""Making a review, which holds a plan of one step, and telling whether it still holds."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, overload

from eth_utils.hexadecimal import decode_hex, encode_hex

from shiftora.errors import Refused
from shiftora.evidence import cost
from shiftora.evidence.document import hash_of
from shiftora.evidence.judge.names import check_listing
from shiftora.evidence.plan import Plan, Step
from shiftora.evidence.review import LIFETIME, AnyReview, Review, SimulatedReview, Simulation
from shiftora.games.game import Intent
from shiftora.games.replay.current import standing
from shiftora.rpc import calls
from shiftora.rpc import snapshot as snapshots
from shiftora.rpc.fees import FeeChoice
from shiftora.rpc.node import Call
from shiftora.rpc.snapshot import Quote, Snapshot
from shiftora.workflows.deployment import Deployment, Reading, require_code, state_calls, state_from
from shiftora.workflows.predict import gas, rules
from shiftora.workflows.predict.basis import Basis
from shiftora.workflows.predict.plans import plan_of
from shiftora.workflows.predict.request import FunctionCall, Request, contract_of, require_callable
from shiftora.workflows.predict.reverts import StepFails
from shiftora.workflows.predict.simulation import observe, require_known_fields
from shiftora.workflows.predict.staleness import require_same_outcome
from shiftora.workflows.store.contracts import Contracts

AGAIN = "make a new review"


class ReviewChoices(NamedTuple):
    fees: FeeChoice = FeeChoice()
    valid_for: int = LIFETIME
    warn: Callable[[str], None] = lambda _: None
    """Told why the fees may not be what the user wants."""
    least_nonce: int = 0
    """A node that is not this far is lagging."""


@overload
def review(
    deployment: Deployment, account: str, request: Intent, choices: ReviewChoices = ...
) -> Review: ...
@overload
def review(
    deployment: Deployment, account: str, request: Request, choices: ReviewChoices = ...
) -> AnyReview: ...
def review(
    deployment: Deployment, account: str, request: Request, choices: ReviewChoices = ReviewChoices()
) -> AnyReview:
    """Nothing here can broadcast. A write that would revert is refused with its reason."""
    address = contract_of(deployment, request)
    game = deployment.game(request.GAME) if request.GAME else None
    snapshot = snapshots.take(
        deployment.node.reader(),
        account,
        lambda at: state_calls(game, address, account, at) if game else [calls.code(address, at)],
        deployment.manifest.chain_id,
        least_nonce=choices.least_nonce,
    )
    if game is None:
        assert isinstance(request, FunctionCall)
        simulation, quote = _simulated(deployment, snapshot, request)
        step = Step(address, request.value, request.calldata)
        made = SimulatedReview(**dict(simulation), **_terms(snapshot, step, quote, choices))
        require_known_fields(request.vary, plan_of([made]).varied)
        return made
    before = state_from(game, address, snapshot.answers)
    reading = Reading(deployment, game, account, snapshot.head.number, before)
    action = request.choose(standing(reading))
    prediction = rules.predict(snapshot.chain_id, game, address, account, before, action)
    step = Step(address, 0, decode_hex(prediction.calldata))
    return Review(**dict(prediction), **_terms(snapshot, step, snapshot.quote(step), choices))


def _simulated(
    deployment: Deployment, snapshot: Snapshot, call: FunctionCall
) -> tuple[Simulation, Quote]:
    contracts, (code,) = deployment.contracts, snapshot.answers
    require_callable(contracts, call, code)
    if game := contracts.game_at(call.address, hash_of(code)):
        raise Refused(
            f"the code at {call.address} is {game.contract}'s, whose rules predict its writes; "
            "pass --deployment with a manifest that has it"
        )
    cost.require_funds(snapshot.account, snapshot.balance, call.value)
    step = Step(call.address, call.value, call.calldata)
    by_node = gas.node_estimate(snapshot, step)
    try:
        (observed,) = observe(snapshot, [step], gas.gas_ceiling(snapshot, by_node))
    except StepFails as fails:
        raise fails.explained(snapshot, [step], contracts.known_builds) from None
    predicted = observed.stored(contracts.directory, step.to, call.vary, [call.function.entry])
    (estimate,) = gas.enough_gas(snapshot, [observed], [by_node])
    simulation = Simulation(
        chain_id=snapshot.chain_id,
        name=call.contract,
        contract=call.address,
        runtime_hash=hash_of(code),
        account=snapshot.account,
        calldata=encode_hex(step.data),
        value=step.value,
        least_gas=gas.least_gas(snapshot, observed, estimate),
        **predicted,
    )
    return simulation, snapshot.quote(step, estimate=estimate)


def _terms(snapshot: Snapshot, step: Step, quote: Quote, choices: ReviewChoices) -> dict[str, Any]:
    cap = snapshot.fee_cap([step], choices.fees, choices.warn)
    return {
        "block": snapshot.head.number,
        "nonce": snapshot.nonce,
        "unmined": snapshot.unmined,
        "gas_estimate": quote.estimate,
        "gas_limit": quote.gas_limit,
        "fee_cap": cap,
        "rollup_fees": quote.rollup_fees,
        "expires_at": int(time.time()) + choices.valid_for,
        "valid_for": choices.valid_for,
    }


@dataclass(frozen=True)
class Reviewed(Basis):
    review: AnyReview
    contracts: Contracts
    again = AGAIN

    @staticmethod
    def of(stored: AnyReview, contracts: Contracts) -> "Reviewed":
        return (_ByRules if isinstance(stored, Review) else _BySimulation)(stored, contracts)

    @staticmethod
    def checked(stored: AnyReview, contracts: Contracts | None = None) -> "Reviewed":
        """Refuses a review that shows one thing and signs another, or is for other contracts."""
        if isinstance(stored, Review):
            rules.require_sound(stored)
        reviewed = Reviewed.of(stored, contracts or Contracts())
        listing, checks = reviewed.contracts.listing, [reviewed.plan.steps[0].expected.rules]
        checks += [check_listing(reviewed.plan, listing, {})] if listing else []
        if fault := next((each for each in checks if each and each.status == "failed"), None):
            raise Refused(fault.reason)
        return reviewed

    @cached_property
    def plan(self) -> Plan:
        return plan_of([self.review], self.contracts)

    def claim(self, steps: Sequence[int]) -> AnyReview:
        return self.review

    def _require_nonce(self, nonce: int) -> None:
        if nonce != (reviewed := self.review.nonce):
            raise Refused(f"the wallet's nonce is {nonce}, not the reviewed {reviewed}; {AGAIN}")


class _ByRules(Reviewed):
    review: Review

    def reads(self, steps: Sequence[int], block: int) -> list[Call[Any]]:
        stored = self.review
        return state_calls(rules.game_of(stored), stored.contract, stored.account, block)

    def require_unchanged(self, steps: Sequence[int], snapshot: Snapshot) -> Sequence[int | None]:
        game, then = rules.game_of(self.review), self.review.before
        now = game.store_state(state_from(game, self.review.contract, snapshot.answers))
        if now != then:
            raise Refused(
                f"stale review: the board has changed (round {then.round}, move {then.moves} "
                f"then; round {now.round}, move {now.moves} now); {AGAIN}"
            )
        self._require_nonce(snapshot.nonce)
        return [None]


class _BySimulation(Reviewed):
    review: SimulatedReview

    def reads(self, steps: Sequence[int], block: int) -> list[Call[Any]]:
        return [calls.code(self.review.contract, block)]

    def require_unchanged(self, steps: Sequence[int], snapshot: Snapshot) -> Sequence[int | None]:
        stored = self.review
        require_code(stored.name, stored.runtime_hash, stored.contract, *snapshot.answers)
        cost.require_funds(stored.account, snapshot.balance, stored.value)
        require_same_outcome(snapshot, self.plan.steps, "review", AGAIN)
        self._require_nonce(snapshot.nonce)
        return [None]
