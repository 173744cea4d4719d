"""A request as the source of a step: making a review."""

from dataclasses import replace
from typing import Any

from shiftora.errors import Refused
from shiftora.evidence import cost
from shiftora.evidence.document import hash_of
from shiftora.evidence.plan import LIFETIME
from shiftora.rpc import calls
from shiftora.rpc import snapshot as snapshots
from shiftora.rpc.node import Call
from shiftora.workflows.deployment import Deployment
from shiftora.workflows.predict.prediction import Choices, predict_review
from shiftora.workflows.predict.proposal import Proposal
from shiftora.workflows.predict.request import Request, require_callable
from shiftora.workflows.rulebook import rulebook


def review(
    deployment: Deployment,
    account: str,
    request: Request,
    choices: Choices = Choices(),
    least_nonce: int = 0,
) -> Proposal:
    """A node that is not as far as `least_nonce` is lagging, and gets a moment to catch up."""
    contracts, address = deployment.contracts, request.address_in(deployment)
    name = contracts.names.get(address)
    listed_hash = contracts.named(name).runtime_hash if name else ""

    def reads(block: int) -> list[Call[Any]]:
        return [calls.code(address, block), *rulebook().reads(listed_hash, address, account, block)]

    node, chain_id = deployment.node.reader(), deployment.manifest.chain_id
    snapshot = snapshots.take(node, account, reads, chain_id, least_nonce=least_nonce)
    require_callable(contracts, address, code := snapshot.code(address))
    if not name and (ruled := rulebook().name_of(contracts, address, hash_of(code))):
        raise Refused(
            f"the code at {address} is {ruled}'s, whose rules predict its writes; "
            "pass --deployment with a manifest that has it"
        )
    step = request.next_step(deployment, snapshot)
    cost.require_funds(account, snapshot.balance, step.value)
    choices = replace(
        choices,
        valid_for=choices.valid_for or LIFETIME,
        contracts=contracts,
        vary=request.vary,
        labels=request.labels,
        book=request.book,
    )
    return predict_review(snapshot, step, choices)
