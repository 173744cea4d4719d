"""Making a review, and rechecking it just before anything is signed."""

import time

from eth_utils.hexadecimal import decode_hex

from shiftora.errors import Refused
from shiftora.evidence import cost
from shiftora.evidence.review import AGAIN, LIFETIME, Review
from shiftora.games.game import Intent
from shiftora.rpc import snapshot
from shiftora.rpc.fees import FeeChoice
from shiftora.rpc.node import Node
from shiftora.rpc.signers import Unsigned
from shiftora.workflows import predictions
from shiftora.workflows.deployment import Deployment, Reading, state_calls, state_from
from shiftora.workflows.history.history import standing


def review(
    deployment: Deployment,
    account: str,
    intent: Intent,
    fees: FeeChoice = FeeChoice(),
    least_nonce: int = 0,
) -> Review:
    """Three round trips, none of which can broadcast. An illegal action raises its `Refusal`."""
    game = deployment.game(intent.GAME)
    address = deployment.address(game)
    seen = snapshot.take(
        deployment.node.reader(),
        account,
        lambda block: state_calls(game, address, account, block),
        deployment.manifest.chain_id,
        least_nonce=least_nonce,
    )
    before = state_from(game, address, seen.answers)
    action = intent.choose(standing(Reading(deployment, game, account, seen.head.number, before)))
    prediction = predictions.predict(seen.chain_id, game, address, account, before, action)
    quote = seen.quote(address, decode_hex(prediction.calldata))
    reviewed = Review(
        **dict(prediction),
        block=seen.head.number,
        nonce=seen.nonce,
        unmined=seen.unmined,
        gas_estimate=quote.estimate,
        gas_limit=quote.gas_limit,
        fee_cap=seen.market.cap(fees),
        rollup_fees=quote.rollup_fees,
        expires_at=int(time.time()) + LIFETIME,
    )
    cost.require_fee(seen.market.going_rate, reviewed.fee_cap, "raise --max-fee")
    return reviewed


def recheck(node: Node, reviewed: Review, not_before: int = 0) -> Unsigned:
    """The transaction to sign, if all that the review binds still holds."""
    reviewed.require_unexpired(time.time())
    predictions.require_sound(reviewed)
    game, address, account = predictions.game_of(reviewed), reviewed.contract, reviewed.account
    seen = snapshot.take(
        node.reader(),
        account,
        lambda block: state_calls(game, address, account, block),
        reviewed.chain_id,
        not_before=max(reviewed.block, not_before),
        least_nonce=reviewed.nonce,
    )
    reviewed.require_state(game.store_state(state_from(game, address, seen.answers)))
    reviewed.require_nonce(seen.nonce)
    cost.require_fee(seen.market.going_rate, reviewed.fee_cap, AGAIN)
    calldata = game.calldata(predictions.action_of(reviewed))
    quote = seen.quote(address, calldata, reviewed.gas_limit)
    cost.require_gas(quote.estimate, reviewed.gas_limit, AGAIN)
    worst = cost.worst_cost(reviewed.gas_limit, reviewed.fee_cap, quote.rollup_fees)
    cost.require_funds(account, seen.balance, worst)
    reviewed.require_unexpired(time.time())  # a slow node may have used up the rest
    return Unsigned(
        reviewed.chain_id, reviewed.nonce, address, calldata, reviewed.gas_limit, reviewed.fee_cap
    )


def require_deployment(reviewed: Review, deployment: Deployment) -> None:
    """Refuse a review that was made for another deployment than the one in use."""
    chain_id, address = (
        deployment.manifest.chain_id,
        deployment.address(predictions.game_of(reviewed)),
    )
    if reviewed.chain_id != chain_id:
        raise Refused(f"wrong chain: the review is for chain {reviewed.chain_id}, not {chain_id}")
    if reviewed.contract != address:
        raise Refused(f"wrong contract: the review is for {reviewed.contract}, not {address}")
