"""A call to any contract of a manifest, and predicting it by the node's simulation."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from eth_utils.hexadecimal import decode_hex, encode_hex

from shiftora.builds.abi import AbiFunction, RawLog
from shiftora.builds.arguments import parse_arguments
from shiftora.errors import BadInput, Refused
from shiftora.evidence.document import hash_of
from shiftora.evidence.review import EmittedLog, GameState, Simulation
from shiftora.games.game import Action, Standing
from shiftora.rpc.node import Call, Denied, Node, NodeError
from shiftora.workflows.deployment import Deployment, UnknownBuild

_ERROR = AbiFunction({"name": "Error", "inputs": [{"type": "string"}]})


@dataclass(frozen=True)
class FunctionCall:
    """What `shiftora send` asks for. On a game it serves as an `Intent`, so the rules apply."""

    contract: str
    function: AbiFunction
    args: tuple[Any, ...]
    GAME: str | None

    @classmethod
    def parse(cls, deployment: Deployment, contract: str, function: str, texts: list[str]) -> Self:
        """`function` is a name or, where several functions share it, a signature."""
        names = deployment.manifest.contracts
        if contract not in names:
            raise BadInput(f"the manifest has no contract {contract!r}; it has {', '.join(names)}")
        build = deployment.build(contract)
        if build is None:
            raise UnknownBuild.named_by("the manifest", names[contract].runtime_hash, contract)
        functions, wanted = build.interface.functions, "".join(function.split())
        found = [each for each in functions if wanted in (each.name, each.signature)]
        if not found:
            writes = ", ".join(each.signature for each in functions if each.writes) or "none"
            raise BadInput(f"{contract} has no function {function!r}; its writes are: {writes}")
        if len(found) > 1:
            signatures = " or ".join(repr(each.signature) for each in found)
            raise BadInput(f"{contract}.{wanted} is overloaded; name it as {signatures}")
        if not found[0].writes:
            raise BadInput(f"{contract}.{wanted} only reads, so there is nothing to send")
        game = next((game.name for game in deployment.games if game.contract == contract), None)
        return cls(contract, found[0], tuple(parse_arguments(found[0], texts, quoted=True)), game)

    @property
    def calldata(self) -> bytes:
        return self.function.calldata(self.args)

    @property
    def name(self) -> str:
        return f"send {hash_of(self.calldata)}"

    def choose(self, at: Standing[Any]) -> Action:
        return Action(self.function.name, self.args)

    def fulfilled_by(self, after: GameState) -> bool:
        return True


class Simulated(NamedTuple):
    events: list[EmittedLog]
    returned: str
    failure: str | None


def predict(deployment: Deployment, account: str, call: FunctionCall, block: int) -> Simulation:
    deployed, calldata = deployment.manifest.contract(call.contract), encode_hex(call.calldata)
    result = simulate(deployment.node, account, deployed.address, calldata, block)
    if result.failure:
        raise Refused(f"the call would revert: {result.failure}", reason=result.failure)
    return Simulation(
        chain_id=deployment.manifest.chain_id,
        name=call.contract,
        contract=deployed.address,
        runtime_hash=deployed.runtime_hash,
        account=account,
        calldata=calldata,
        abi=[call.function.entry, *_declarations(deployment, result.events)],
        events=result.events,
        returned=result.returned,
    )


def simulate(node: Node, account: str, contract: str, calldata: str, block: int) -> Simulated:
    """What the node says that a call would do after a block."""
    request = {
        "blockStateCalls": [{"calls": [{"from": account, "to": contract, "data": calldata}]}]
    }
    try:
        result = node.reader().ask(Call("eth_simulateV1", (request, hex(block)), _simulated))
    except Denied:
        raise
    except NodeError as error:
        raise Refused(
            f"the node at {node.host} cannot simulate this call, and a write is not sent without "
            f"a prediction; use a node that has eth_simulateV1 (this one said: {error.said})"
        ) from None
    return result._replace(failure=result.failure and node.redact(result.failure)[:300])


def _simulated(blocks: Any) -> Simulated:
    ((call,),) = (block["calls"] for block in blocks)
    returned = encode_hex(decode_hex(call.get("returnData") or "0x"))
    if int(call["status"], 16) != 1:
        error = call.get("error") or {}
        output = error.get("data") or returned  # geth has it in the first, anvil in the second
        (reason,) = _ERROR.arguments(decode_hex(output)) or (None,)
        said = error.get("message", "it failed") if output == "0x" else f"it returned {output}"
        return Simulated([], returned, reason or f"it gives no reason ({said})")
    events = [
        EmittedLog(
            address=log["address"],
            topics=[topic.lower() for topic in log["topics"]],
            data=log["data"].lower(),
        )
        for log in call["logs"]
    ]
    return Simulated(events, returned, None)


def _declarations(deployment: Deployment, logs: list[EmittedLog]) -> list[dict[str, Any]]:
    """The ABI of each logged event, from its emitter's build before any other."""
    contracts, found = deployment.manifest.contracts, []
    builds = {
        at.address: build for name, at in contracts.items() if (build := deployment.build(name))
    }
    for log in logs:
        raw = RawLog(tuple(map(decode_hex, log.topics)), decode_hex(log.data))
        nearest = sorted(builds, key=log.address.__ne__)
        events = (event for address in nearest for event in builds[address].interface.events)
        event = next((event for event in events if event.fields(raw) is not None), None)
        if event and event.entry not in found:
            found.append(event.entry)
    return found
