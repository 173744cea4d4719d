"""Holding a traced run to the node's own. A tracer has Ethereum's rules, and a chain may not."""

from collections.abc import Callable, Sequence
from functools import partial

from eth_utils.hexadecimal import decode_hex

from shiftora.errors import Refused
from shiftora.evidence.effects import Emitted, words_of
from shiftora.evidence.facts import Log
from shiftora.evidence.plan import Step
from shiftora.rpc import calls, chain_rules
from shiftora.rpc.node import Call
from shiftora.rpc.relay import Relay
from shiftora.rpc.safes import safe_account
from shiftora.rpc.snapshot import Snapshot
from shiftora.rpc.traces import Frame
from shiftora.workflows.predict.reverts import StepFails, reason_of
from shiftora.workflows.predict.simulators import batch, simulate
from shiftora.workflows.predict.simulators.scenario import Run, Scenario

_CHAINS_OWN_PRECOMPILES = range(0x0A, 0x10000)
"""Every chain has the nine below these."""


def require_failure_on_node(snapshot: Snapshot, scenario: Scenario, traced: Sequence[Run]) -> None:
    """For runs that end in a failure, which is not the step's if the chain would not share it."""
    count, failure = len(traced), traced[-1].failure
    _require_same_precompiles(snapshot, traced)
    if own := simulate(snapshot, [scenario._replace(steps=scenario.steps[:count])]):
        succeeds = not own[0][-1].failure
    elif count == 1 and failure and not (failure.data or _is_guarded(snapshot)):
        message = calls.message(snapshot.account, scenario.steps[0], scenario.gas_limits[0])
        succeeds = _call(snapshot, message) is not None
    else:
        succeeds = False
    if succeeds:
        raise _disagreement(count - 1, "it fails in the simulation, and not on the node")


def runs_on_node(
    snapshot: Snapshot, scenario: Scenario, traced: Sequence[Sequence[Run]]
) -> list[Run]:
    """The node's own runs, if it has any. Refuses those that contradict the traced ones.

    `traced` has each step's runs in several blocks. A word on which those differ is not compared.
    """
    _require_same_precompiles(snapshot, [runs[0] for runs in traced])
    in_batch = batch.is_batch(snapshot, scenario)
    own = _batch_on_node(snapshot, scenario) if in_batch else _steps_on_node(snapshot, scenario)
    logs = [log for run in own for log in run.logs]
    for index, runs in enumerate(traced if in_batch and own else traced[: len(own)]):
        theirs = own[0 if in_batch else index]
        if theirs.failure:
            # A failure that may be for lack of gas is left to the node's estimates.
            if theirs.failure.data and not theirs.used_up(scenario.gas_limits[index]):
                raise _disagreement(index, f"on the node it reverts: {reason_of(theirs.failure)}")
            break
        count = len(runs[0].logs) if in_batch and traced[index + 1 :] else len(theirs.logs)
        logged, logs = logs[:count], logs[count:]
        if not _agrees_where_steady(_words(logged), [_words(run.logs) for run in runs]):
            raise _disagreement(index, "on the node it logs other events")
        returns = [words_of(run.returned) for run in runs]
        shows_result = scenario.steps[index].to and not in_batch
        if shows_result and not _agrees_where_steady(words_of(theirs.returned), returns):
            raise _disagreement(index, "on the node it returns another value")
    return own


def require_code_fits(snapshot: Snapshot, name: str, runtime_size: int, init_size: int) -> None:
    """A tracer allows code of any size."""
    for code, size, times in (("runtime code", runtime_size, 1), ("init code", init_size, 2)):
        usual = size <= times * chain_rules.USUAL_CODE_LIMIT
        if not usual and size > (limit := times * chain_rules.code_limit(snapshot)):
            raise Refused(f"the {code} of {name} is {size:,} bytes; the limit is {limit:,}")


def _is_guarded(snapshot: Snapshot) -> bool:
    """A plain call would leave a Safe's guard out."""
    return bool(snapshot.is_contract and (safe := safe_account(snapshot)) and safe.is_guarded)


def _steps_on_node(snapshot: Snapshot, scenario: Scenario) -> list[Run]:
    return (simulate(snapshot, [scenario]) or [[]])[0]


def _batch_on_node(snapshot: Snapshot, scenario: Scenario) -> list[Run]:
    """Since Amsterdam, new state costs more than a tracer charges, but is outside the cap."""
    own = _steps_on_node(snapshot, scenario)
    if not (own and own[0].failure):
        return own
    whole_block, failed = scenario._replace(gas_limits=[snapshot.head.gas_limit]), own[0]
    if failed.used_up(max(scenario.gas_limits)):
        if (again := _steps_on_node(snapshot, whole_block)) and not again[0].failure:
            return again
        if again and again[0].gas_used:  # or the node turned down that much gas
            scenario, failed = whole_block, again[0]
    for index in range(len(scenario.steps)):
        part = _steps_on_node(snapshot, scenario._replace(steps=scenario.steps[: index + 1]))
        if part and part[0].failure:
            break
    assert failed.failure
    if not failed.used_up(max(scenario.gas_limits)):
        raise _disagreement(index, f"on the node it reverts: {reason_of(failed.failure)}")
    reason = f"by this chain's prices it needs more than {max(scenario.gas_limits):,} gas"
    raise StepFails(index, failed.failure, reason, only_in_batch=index > 0)


def _require_same_precompiles(snapshot: Snapshot, runs: Sequence[Run]) -> None:
    """A call to one that a tracer lacks succeeds and returns nothing, which may show in no log."""
    for index, run in enumerate(runs):
        if at := other_precompile(run.frames, snapshot.relay, partial(_call, snapshot)):
            raise _disagreement(index, f"the precompile at {at} answers otherwise")


def other_precompile(
    frames: Sequence[Frame], relay: Relay, call: Callable[[object], bytes | None]
) -> str | None:
    """The address of one that gives a `call` on the node another answer than it gave a tracer."""
    for frame in frames:
        if int(frame.to, 16) in _CHAINS_OWN_PRECOMPILES and not relay.code(frame.to):
            message = calls.message(None, Step(frame.to, 0, frame.input))
            if call(message) != frame.output:
                return frame.to
    return None


def _call(snapshot: Snapshot, message: object) -> bytes | None:
    asked = Call("eth_call", (message, hex(snapshot.head.number)), decode_hex)
    returned: bytes | None = snapshot.read(asked.optional())[0]
    return returned


def _words(logs: Sequence[Log]) -> list[object]:
    return [word for log in logs for word in (log.address, *Emitted.of(log).words)]


def _agrees_where_steady(words: Sequence[object], runs: Sequence[Sequence[object]]) -> bool:
    if len(words) != len(runs[0]):
        return any(len(each) != len(runs[0]) for each in runs)
    return all(
        word == first or any(each != first for each in others)
        for word, first, *others in zip(words, *runs, strict=False)
    )


def _disagreement(index: int, how: str) -> Refused:
    return Refused(
        f"step {index + 1} cannot be predicted, as this chain runs it otherwise than Ethereum "
        f"would: {how}"
    )
