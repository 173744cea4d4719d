"""Reading a contract: a call that is run, and never sent."""

from dataclasses import replace
from typing import Any, NamedTuple

from shiftora.errors import Refused
from shiftora.evidence.facts import NOBODY
from shiftora.evidence.plan import Step
from shiftora.rpc import calls, snapshot
from shiftora.rpc.node import Node, NodeError
from shiftora.workflows.deployment import Deployment
from shiftora.workflows.predict.request import FunctionCall, require_callable
from shiftora.workflows.predict.reverts import reason_of, run_again


class Answer(NamedTuple):
    result: Any
    block: int


def read(
    deployment: Deployment, call: FunctionCall, block: int | None, sender: str | None
) -> Answer:
    node, head = deployment.node.reader(), deployment.pin()
    if block is None:
        block = head
    elif block > head:
        raise Refused(f"the node is at block {head}, so it has no block {block}")
    code = node.ask(calls.code(call.address, block))
    if not code and block < head:
        raise Refused(f"there was no code at {call.address} in block {block}")
    require_callable(deployment.contracts, call.address, code)
    try:
        returned = node.ask(calls.read(call.address, call.calldata, block, sender))
    except NodeError as error:
        if type(error) is not NodeError or "revert" not in error.said.lower():
            raise
        reason = _why(deployment, node, call, block, sender or NOBODY) or error.said
        raise Refused(f"the call reverts: {reason}", reason=reason) from None
    if call.function.entry.get("outputs") and call.function.results(returned) is None:
        raise Refused(f"it returned {len(returned):,} bytes, which do not fit the types named")
    return Answer(call.function.shown_result(returned), block)


def _why(
    deployment: Deployment, node: Node, call: FunctionCall, block: int, sender: str
) -> str | None:
    now = snapshot.take(node, sender, lambda _: [], None)
    timestamp = node.ask(calls.header(block)).timestamp
    then = replace(now, head=now.head._replace(number=block, timestamp=timestamp))
    failure = run_again(then, [Step(call.address, 0, call.calldata)])
    return reason_of(failure, deployment.contracts.known_builds) if failure else None
