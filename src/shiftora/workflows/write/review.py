"""Making a review, and rechecking it just before anything is signed."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple, overload

from eth_utils.hexadecimal import decode_hex

from shiftora.errors import Refused
from shiftora.evidence import cost
from shiftora.evidence.review import AGAIN, LIFETIME, AnyReview, Claim, Review, SimulatedReview
from shiftora.games.game import Game, Intent
from shiftora.rpc import calls, snapshot
from shiftora.rpc.fees import FeeChoice
from shiftora.rpc.node import Call, Node
from shiftora.rpc.signers import Unsigned
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows import predictions, simulations
from shiftora.workflows.deployment import Deployment, Reading, require_code, state_calls, state_from
from shiftora.workflows.history.current import standing
from shiftora.workflows.write import simulation
from shiftora.workflows.write.simulation import FunctionCall

Wanted = Intent | FunctionCall


def contract_of(deployment: Deployment, wanted: Wanted) -> str:
    """The address that a write goes to."""
    if isinstance(wanted, FunctionCall):
        return deployment.manifest.contract(wanted.contract).address
    return deployment.address(deployment.game(wanted.GAME))


class ReviewChoices(NamedTuple):
    fees: FeeChoice = FeeChoice()
    valid_for: int = LIFETIME
    warn: Callable[[str], None] = lambda _: None
    """Told why the fees may not be what the user wants."""
    least_nonce: int = 0
    """A node that is not this far is lagging."""


@overload
def review(
    deployment: Deployment, account: str, wanted: Intent, choices: ReviewChoices = ...
) -> Review: ...
@overload
def review(
    deployment: Deployment, account: str, wanted: Wanted, choices: ReviewChoices = ...
) -> AnyReview: ...
def review(
    deployment: Deployment, account: str, wanted: Wanted, choices: ReviewChoices = ReviewChoices()
) -> AnyReview:
    """Nothing here can broadcast. A write that would revert is refused with its reason."""
    address = contract_of(deployment, wanted)
    game = deployment.game(wanted.GAME) if wanted.GAME else None
    seen = snapshot.take(
        deployment.node.reader(),
        account,
        lambda block: _reads(game, address, account, block),
        deployment.manifest.chain_id,
        least_nonce=choices.least_nonce,
    )
    block = seen.head.number
    claim: Claim
    if game:
        before = state_from(game, address, seen.answers)
        action = wanted.choose(standing(Reading(deployment, game, account, block, before)))
        claim = predictions.predict(seen.chain_id, game, address, account, before, action)
    else:
        assert isinstance(wanted, FunctionCall)
        runtime_hash = deployment.manifest.contract(wanted.contract).runtime_hash
        require_code(wanted.contract, runtime_hash, address, *seen.answers)
        claim = simulation.predict(deployment, account, wanted, block)
    quote = seen.quote(address, decode_hex(claim.calldata))
    reviewed = (Review if game else SimulatedReview)(
        **dict(claim),
        block=block,
        nonce=seen.nonce,
        unmined=seen.unmined,
        gas_estimate=quote.estimate,
        gas_limit=quote.gas_limit,
        fee_cap=seen.market.cap(choices.fees),
        rollup_fees=quote.rollup_fees,
        expires_at=int(time.time()) + choices.valid_for,
        valid_for=choices.valid_for,
    )
    cost.require_fee(seen.market.going_rate, reviewed.fee_cap, "raise --max-fee")
    for warning in seen.market.warnings(reviewed.fee_cap, choices.fees):
        choices.warn(warning)
    return reviewed


def require_sound(reviewed: AnyReview) -> None:
    """Refuse a review that would show one thing and sign another."""
    if isinstance(reviewed, Review):
        predictions.require_sound(reviewed)
    else:
        simulations.require_sound(reviewed)


def transaction_of(reviewed: AnyReview) -> Unsigned:
    call = reviewed.contract, decode_hex(reviewed.calldata)
    return Unsigned(reviewed.chain_id, reviewed.nonce, *call, reviewed.gas_limit, reviewed.fee_cap)


def recheck(node: Node, reviewed: AnyReview, not_before: int = 0) -> Unsigned:
    """The transaction to sign, if all that the review binds still holds."""
    reviewed.require_unexpired(time.time())
    require_sound(reviewed)
    game = predictions.game_of(reviewed) if isinstance(reviewed, Review) else None
    address, account, transaction = reviewed.contract, reviewed.account, transaction_of(reviewed)
    seen = snapshot.take(
        node.reader(),
        account,
        lambda block: _reads(game, address, account, block),
        reviewed.chain_id,
        not_before=max(reviewed.block, not_before),
        least_nonce=reviewed.nonce,
    )
    if isinstance(reviewed, Review):
        assert game is not None
        reviewed.require_state(game.store_state(state_from(game, address, seen.answers)))
    else:
        _require_same_outcome(seen, reviewed)
    reviewed.require_nonce(seen.nonce)
    cost.require_fee(seen.market.going_rate, reviewed.fee_cap, AGAIN)
    quote = seen.quote(address, transaction.calldata, reviewed.gas_limit)
    cost.require_gas(quote.estimate, reviewed.gas_limit, AGAIN)
    worst = cost.worst_cost(reviewed.gas_limit, reviewed.fee_cap, quote.rollup_fees)
    cost.require_funds(account, seen.balance, worst)
    reviewed.require_unexpired(time.time())  # a slow node may have used up the rest
    return transaction


def require_deployment(reviewed: AnyReview, deployment: Deployment) -> None:
    """Refuse a review that was made for another deployment than the one in use."""
    name = predictions.game_of(reviewed).contract if isinstance(reviewed, Review) else reviewed.name
    chain_id, address = deployment.manifest.chain_id, deployment.manifest.contract(name).address
    if reviewed.chain_id != chain_id:
        raise Refused(f"wrong chain: the review is for chain {reviewed.chain_id}, not {chain_id}")
    if reviewed.contract != address:
        raise Refused(f"wrong contract: the review is for {reviewed.contract}, not {address}")
    build = deployment.build(name)
    if isinstance(reviewed, SimulatedReview) and build and reviewed.abi[0] not in build.abi:
        raise Refused(f"the review's function is not as the build of {name} declares it")


def _reads(game: Game[Any] | None, address: str, account: str, block: int) -> list[Call[Any]]:
    return state_calls(game, address, account, block) if game else [calls.code(address, block)]


def _require_same_outcome(seen: Snapshot, reviewed: SimulatedReview) -> None:
    require_code(reviewed.name, reviewed.runtime_hash, reviewed.contract, *seen.answers)
    call = reviewed.account, reviewed.contract, reviewed.calldata
    now = simulation.simulate(seen.node, *call, seen.head.number)
    if now.failure:
        change = f"the call would now revert: {now.failure}"
    elif now.events != reviewed.events:
        events = (simulations.event_text(reviewed, log) for log in now.events)
        change = f"the call would now log {'; '.join(events) or 'nothing'}"
    elif now.returned != reviewed.returned:
        change = "the call would now return another value"
    else:
        return
    raise Refused(f"stale review: the outcome has changed, as {change}; {AGAIN}")
