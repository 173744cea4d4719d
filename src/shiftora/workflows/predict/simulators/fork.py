"""Simulating on a private anvil fork, which traces each step.

Nothing is mined. A step is a traced call, which can be given any block, and what it changed is
carried to the next step as overrides.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from eth_utils.hexadecimal import decode_hex, encode_hex

from shiftora.evidence.facts import Json
from shiftora.evidence.plan import Step
from shiftora.jsonrpc import REJECTED
from shiftora.rpc import calls, traces
from shiftora.rpc.snapshot import Snapshot
from shiftora.rpc.traces import Trace
from shiftora.workflows.predict.forking import Fork, Request, forked, unsupported
from shiftora.workflows.predict.simulators.engine import not_run, runs_of
from shiftora.workflows.predict.simulators.scenario import (
    VIEW_GAS,
    Override,
    Run,
    Scenario,
    SimulatedBlock,
    Tracer,
)

_CHANGES_WITH_CODE = {"tracer": "prestateTracer", "tracerConfig": {"diffMode": True}}
_SETTERS = {"balance": "anvil_setBalance", "nonce": "anvil_setNonce", "code": "anvil_setCode"}
_EMPTY_SLOT = "0x" + "00" * 32
_REVERTED, _TRANSACTION_REJECTED = 3, -32003  # EIP-1474
_MOST_VIEWS_WITH_OVERRIDES = 4
_MOST_CARRIED = 2_000
"""Characters of overrides. Past this, writing them into the fork is quicker than resending them."""


@contextmanager
def tracer(snapshot: Snapshot) -> Iterator[Tracer]:
    with forked(snapshot.relay) as fork:
        engine, start = ForkEngine(fork), fork.ask("evm_snapshot")

        def run(scenario: Scenario) -> list[Run]:
            nonlocal engine, start
            if engine.written:
                fork.ask("evm_revert", start)  # for which anvil fetches the whole block
                start = fork.ask("evm_snapshot")
            engine = ForkEngine(fork)
            return list(runs_of(engine, snapshot, scenario))

        yield run


class ForkEngine:
    def __init__(self, fork: Fork) -> None:
        self._fork, self.written = fork, False
        self._carried: dict[str, Json] = defaultdict(dict)
        """What earlier steps changed, and the fork does not hold yet."""

    def override(self, address: str, override: Override) -> None:
        self._carried[address.lower()] |= override.as_json()

    def run(self, message: Json, block: SimulatedBlock, with_reads: bool = False) -> Trace:
        tracers = traces.CALLS_AND_LOGS, _CHANGES_WITH_CODE, *[traces.READS] * with_reads
        answers = self.try_out(message, block, *tracers)
        if refusal := next((each["error"] for each in answers if "error" in each), None):
            return not_run(refusal["message"])
        self._carry(answers[1]["result"])
        return Trace.from_json(*(each["result"] for each in answers))

    def try_out(self, message: Json, block: SimulatedBlock, *tracers: Json) -> list[Json]:
        """An answer has an `error` only if no block would take the transaction."""
        context = {"stateOverrides": self._carried, "blockOverrides": _overrides(block)}
        answers = self._fork.answers(
            [("debug_traceCall", (message, "latest", context | tracer)) for tracer in tracers]
        )
        for answer in answers:
            if "error" in answer and not _is_about_the_transaction(answer["error"]):
                raise unsupported("debug_traceCall", answer)
        return answers

    def answers(self, views: Sequence[Step], block: SimulatedBlock) -> list[bytes | None]:
        if len(views) > _MOST_VIEWS_WITH_OVERRIDES:
            self._write()
        context: tuple[str, Json, Json] = (
            "latest",
            self._carried,
            _overrides(block) | {"baseFee": "0x0"},
        )
        messages = [calls.message(None, view, VIEW_GAS) for view in views]
        answers = self._fork.answers([("eth_call", (each, *context)) for each in messages])
        for message, answer in zip(messages, answers, strict=True):
            if "error" in answer and answer["error"]["code"] != _REVERTED:
                # A view that halts has the same code as a fault of anvil. Its trace tells which.
                (traced,) = self.try_out(message, block._replace(base_fee=0), traces.CALLS)
                if not traced.get("result", {}).get("error"):
                    raise unsupported("eth_call", answer)
        return [decode_hex(each["result"]) if "result" in each else None for each in answers]

    def _carry(self, changes: Json) -> None:
        for address, before in changes["pre"].items():  # a cleared slot is only here
            self._store(address, dict.fromkeys(before.get("storage", ()), _EMPTY_SLOT))
            if address not in changes["post"]:  # it destroyed itself
                self._carried[address]["balance"] = "0x0"
        for address, after in changes["post"].items():
            self._store(address, after.get("storage", {}))
            for name in after.keys() & _SETTERS:
                self._carried[address][name] = hex(after[name]) if name == "nonce" else after[name]
        if len(str(self._carried)) > _MOST_CARRIED:
            self._write()

    def _store(self, address: str, slots: Json) -> None:
        if slots:
            self._carried[address].setdefault("stateDiff", {}).update(slots)

    def _write(self) -> None:
        requests: list[Request] = []
        for address, fields in self._carried.items():
            slots = fields.pop("stateDiff", {})
            requests += [("anvil_setStorageAt", (address, *slot)) for slot in slots.items()]
            requests += [(_SETTERS[name], (address, value)) for name, value in fields.items()]
        self._fork.results(requests)
        self._carried.clear()
        self.written = True


def _is_about_the_transaction(error: Json) -> bool:
    """anvil gives a wrong gas limit the code that it also gives a block that it cannot find."""
    wrong_gas_limit = error["code"] == REJECTED and error["message"].startswith("intrinsic gas")
    return bool(wrong_gas_limit or error["code"] == _TRANSACTION_REJECTED)


def _overrides(block: SimulatedBlock) -> Json:
    previous = {str(max(block.when.number - 1, 0)): encode_hex(block.randomness)}
    return {
        "number": hex(block.when.number),
        "time": hex(block.when.timestamp),
        "random": encode_hex(block.randomness),
        "coinbase": encode_hex(block.coinbase),
        "gasLimit": hex(block.gas_limit),
        "baseFee": hex(block.base_fee),
        **({} if block.was_mined else {"blockHash": previous}),
    }
