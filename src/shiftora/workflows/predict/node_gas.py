"""Pricing steps by the node itself, where a simulator has other gas rules than its chain.

Amsterdam charges several times as much for new state, and Arbitrum adds gas for L1. Each step is
put to the node with overrides that stand for the steps before it.
"""

from collections import Counter
from collections.abc import Sequence
from math import isqrt
from typing import Any, NamedTuple

from eth_utils.hexadecimal import decode_hex

from shiftora.errors import Refused
from shiftora.evidence.effects import ether_changes
from shiftora.evidence.facts import Json, quantity
from shiftora.evidence.plan import Step
from shiftora.rpc import calls
from shiftora.rpc.fees import TRANSACTION_GAS_CAP
from shiftora.rpc.node import Call
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows.predict.simulators import tracer
from shiftora.workflows.predict.simulators.scenario import Override, Run, Scenario, Timing

_BATCH = 25
_IN_THE_NEWEST_BLOCK = Timing(0, 0, 0, 0)
_AMPLE_ETHER = 10**27
_TESTER = "0x" + "c0b2" * 10
_TESTER_STATE = {_TESTER: {"code": "0x60013d5560203df3"}}  # fills a slot, and returns a word
_TESTER_GAS = 41_000
_DIFFERENT = "this chain charges other gas than the simulation does"


class _Trial(NamedTuple):
    number: int
    step: Step
    overrides: Json
    least: int


def priced_by_node(
    snapshot: Snapshot, steps: Sequence[Step], runs: Sequence[Run], ceiling: int
) -> list[int]:
    """What each step needs on the chain. Of steps that do the same work, one is asked about."""
    kinds = [
        (step.to, step.data[:4], len(step.data), run.gas_used // 256)
        for step, run in zip(steps, runs, strict=True)
    ]
    first = {kind: index for index, kind in reversed(list(enumerate(kinds)))}
    trials = []
    with tracer(snapshot) as trace:
        # A node runs a call in its newest block, so the state is made in that one if it can be.
        scenario = Scenario(steps, [ceiling] * len(steps), _IN_THE_NEWEST_BLOCK, with_reads=True)
        if not (at_once := trace(scenario))[-1].failure:
            runs = at_once
        for index in sorted(first.values()):
            state, used = _state_before(snapshot, runs[:index], runs[index]), runs[index].gas_used
            starved = scenario._replace(steps=[steps[index]], gas_limits=[used - 1], state=state)
            if not trace(starved)[0].failure:
                raise _unsure(index)
            overrides = {address: each.as_json() for address, each in state.items()}
            trials.append(_Trial(index + 1, steps[index], overrides, used))
    needs = dict(zip((each.number - 1 for each in trials), _needs(snapshot, trials), strict=True))
    return [needs[first[kind]] for kind in kinds]


def _state_before(snapshot: Snapshot, earlier: Sequence[Run], run: Run) -> dict[str, Override]:
    """What earlier steps changed of the accounts and the slots that a run uses."""
    codes = {address: code for each in earlier for address, code in each.created.items()}
    gains = ether_changes(payment for each in earlier for payment in each.payments)
    # A nonce rises with each transaction and each contract made, and a new contract's starts at 1.
    rises = Counter(it.caller for each in earlier for it in each.frames if it.creates and it.depth)
    rises.update([*codes, *[snapshot.account] * len(earlier)])
    written = {slot for each in earlier for slot in each.written}
    state = {}
    for address in dict.fromkeys([snapshot.account, *codes, *(it.to for it in run.frames)]):
        slots = {
            slot.number: before
            for slot, (before, _) in run.storage.items()
            if slot.address == address and slot in written
        }
        if slots or rises[address] or gains.get(address):
            nonce, balance, _ = snapshot.relay.account(address)
            nonce = snapshot.nonce if address == snapshot.account else nonce
            held = max(balance + gains.get(address, 0), 0)
            state[address] = Override(held, codes.get(address), nonce + rises[address], slots)
    if own := state.get(snapshot.account):  # whether it really can pay is checked apart from this
        state[snapshot.account] = own._replace(balance=(own.balance or 0) + _AMPLE_ETHER)
    return state


def _unsure(index: int) -> Refused:
    return Refused(
        f"{_DIFFERENT}, and step {index + 1} would succeed even if a call inside it ran out of "
        "gas, so no estimate can be trusted; use a node that has eth_simulateV1"
    )


def _needs(snapshot: Snapshot, trials: Sequence[_Trial]) -> list[int]:
    """A node that ignored overrides would price a call to a new contract as one to no code."""
    estimates, answers = True, b""
    if any(trial.overrides for trial in trials):
        tester = _Trial(0, Step(_TESTER, 0, b""), _TESTER_STATE, 0)
        tested = _estimate(snapshot, tester), _call(snapshot, tester, 1_000_000)
        estimate, answers = snapshot.node.batch(*tested)
        estimates = (estimate or 0) >= _TESTER_GAS
    if estimates:
        found = snapshot.node.in_batches([_estimate(snapshot, trial) for trial in trials], _BATCH)
        # Hardhat stops at the cap, unless it is offered more.
        offered = (_estimate(snapshot, trial, snapshot.head.gas_limit) for trial in trials)
        found = [gas or snapshot.node.ask(again) for gas, again in zip(found, offered, strict=True)]
    elif answers:
        found = _bisected(snapshot, trials)
    else:
        raise Refused(
            f"{_DIFFERENT}, and its node takes no state overrides, so a step that needs an earlier "
            "one cannot be priced; use another node, or release the steps one at a time"
        )
    for trial, gas in zip(trials, found, strict=True):
        if gas is None:
            raise Refused(
                f"{_DIFFERENT}, and by its rules step {trial.number} fails with all the gas that "
                "the node lets a call have; use a node that allows more (geth's --rpc.gascap is "
                "50M by default), make that step smaller, or release it afterwards by itself"
            )
    return [gas or 0 for gas in found]


def _bisected(snapshot: Snapshot, trials: Sequence[_Trial]) -> list[int | None]:
    """Hardhat takes overrides in a call, but not in an estimate. All steps share each round."""
    short, enough = {n: trial.least for n, trial in enumerate(trials)}, dict[int, int]()

    def attempt(limits: dict[int, int]) -> None:
        asked = [_call(snapshot, trials[n], gas) for n, gas in limits.items()]
        answers = snapshot.node.in_batches(asked, _BATCH)
        for (n, gas), answer in zip(limits.items(), answers, strict=True):
            (short if answer is None else enough)[n] = gas

    for most in sorted(
        {min(TRANSACTION_GAS_CAP, snapshot.head.gas_limit), snapshot.head.gas_limit}
    ):
        attempt({n: most for n in short if n not in enough})
    while wide := [n for n in enough if enough[n] > short[n] * 21 // 20]:
        attempt({n: isqrt(short[n] * enough[n]) for n in wide})
    return [enough.get(n) for n in short]


def _estimate(snapshot: Snapshot, trial: _Trial, most: int | None = None) -> Call[int | None]:
    return Call("eth_estimateGas", _params(snapshot, trial, most), quantity).if_kept()


def _call(snapshot: Snapshot, trial: _Trial, gas: int) -> Call[bytes | None]:
    return Call("eth_call", _params(snapshot, trial, gas), decode_hex).if_kept()


def _params(snapshot: Snapshot, trial: _Trial, gas: int | None) -> tuple[Any, ...]:
    params = calls.message(snapshot.account, trial.step, gas), hex(snapshot.head.number)
    return (*params, trial.overrides) if trial.overrides else params
