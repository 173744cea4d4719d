"""Choosing a gas limit that gives the same run as unlimited gas would."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from hashlib import shake_128

from shiftora.errors import Refused
from shiftora.evidence.plan import Step
from shiftora.rpc import calls
from shiftora.rpc.fees import TRANSACTION_GAS_CAP
from shiftora.rpc.node import NodeError
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows.predict.node_gas import priced_by_node
from shiftora.workflows.predict.simulation import Observation
from shiftora.workflows.predict.simulators import simulate, trace, tracer
from shiftora.workflows.predict.simulators.scenario import Run, Scenario

_PROBE = Step(None, 0, bytes.fromhex("60013d55" + "6101003df3") + shake_128().digest(1_024))
"""It fills a slot, leaves 256 bytes of code, and carries data that no rollup can compress."""
_PROBE_GAS = 143_000
"""About what it costs on the fork and in py-evm."""
_CAREFUL_ROUNDS = 3


def gas_ceiling(snapshot: Snapshot, estimate: int | None = None) -> int:
    """As much gas as a transaction can have, which stands in for having no limit."""
    usual = min(snapshot.head.gas_limit, TRANSACTION_GAS_CAP)
    return max(usual, snapshot.limit_for(estimate or 0))


def node_estimate(snapshot: Snapshot, step: Step) -> int | None:
    """None if the step fails on the chain as it is now. The simulation then says why."""
    with suppress(NodeError):
        return snapshot.node.ask(calls.estimate(snapshot.account, step, snapshot.head.number))
    return snapshot.node.ask(calls.estimate(snapshot.account, step, None).optional())


def enough_gas(
    snapshot: Snapshot, observed: Sequence[Observation], estimates: Sequence[int | None]
) -> list[int]:
    """For each step, an estimate whose gas limit gives the same run on the chain as unlimited gas.

    `estimates` are the node's, where it has them. A simulator may have other gas rules than the
    chain, which the node's estimate of a probe shows; then the node prices the steps. Where the
    node simulated them itself, they lack only what a rollup's estimates add for their data.
    """
    steps, runs = [each.step for each in observed], [each.run for each in observed]
    gas = [max(e or 0, run.gas_used) for run, e in zip(runs, estimates, strict=True)]
    if snapshot.is_contract and steps[1:]:  # a batch has one limit, which its executor chooses
        return gas
    ceiling = gas_ceiling(snapshot, max(gas))
    own = [each.on_node for each in observed if each.on_node]
    fails_on_node, raised = any(run.failure for run in own), None
    if own and not fails_on_node:
        raised = _raised_until_enough(
            snapshot, lambda it: simulate(snapshot, [it]), steps, own, gas, ceiling
        )
    by_node = raised is not None
    if raised is None:
        with tracer(snapshot) as run:
            raised = (
                _raised_until_enough(snapshot, lambda it: [run(it)], steps, runs, gas, ceiling)
                or gas
            )
    # A lone step's own estimate shows whether the node prices gas as the simulator does.
    alone = not steps[1:] and _about_equal(estimates[0], (own if by_node else runs)[0].gas_used)
    if snapshot.is_contract or (alone and not fails_on_node):
        return raised
    if _about_equal(probed := node_estimate(snapshot, _PROBE), _PROBE_GAS) and not fails_on_node:
        return raised
    if probed and by_node and (probe := simulate(snapshot, [Scenario([_PROBE], [ceiling])])):
        used = probe[0][0].gas_used
        surcharge = 0 if _about_equal(probed, used) else max(probed - used, 0)
        sizes = (max(len(step.data) / len(_PROBE.data), 1) for step in steps)
        return [n + int(surcharge * size) for n, size in zip(raised, sizes, strict=True)]
    return list(map(max, raised, priced_by_node(snapshot, steps, runs, ceiling)))


def _about_equal(estimate: int | None, simulated: int) -> bool:
    """Within half of the margin that a gas limit adds."""
    return estimate is not None and abs(estimate - simulated) <= simulated // 10


def _raised_until_enough(
    snapshot: Snapshot,
    simulator: Callable[[Scenario], list[list[Run]] | None],
    steps: Sequence[Step],
    runs: Sequence[Run],
    estimates: list[int],
    ceiling: int,
) -> list[int] | None:
    """A refund hides gas that a step needs. So does a call that survives the failure of another.

    `runs` are this simulator's, with unlimited gas. None is for one that stops answering. Each
    round simulates the whole plan, so after a few, all later steps are raised at once.
    """
    least = [max(n, run.gas_used) for n, run in zip(estimates, runs, strict=True)]
    gas, rounds = list(least), 0
    while limited := simulator(Scenario(steps, list(map(snapshot.limit_for, gas)))):
        if (short := _first_short(runs, limited[0])) is None:
            return gas
        if snapshot.limit_for(gas[short]) >= ceiling:
            raise Refused(
                f"what step {short + 1} does depends on its gas limit, so it cannot be predicted"
            )
        rounds += 1
        later = range(short + 1, len(steps)) if rounds > _CAREFUL_ROUNDS else ()
        for index in (short, *(n for n in later if gas[n] == least[n])):
            gas[index] = min(gas[index] * 3 // 2, ceiling)
    return None


def _first_short(unlimited: Sequence[Run], limited: Sequence[Run]) -> int | None:
    pairs = enumerate(zip(unlimited, limited, strict=False))
    return next((index for index, pair in pairs if not same_work(*pair)), None)


def least_gas(snapshot: Snapshot, observed: Observation, estimate: int) -> int | None:
    """A wallet may choose its own gas limit. This is the least that is known to be safe.

    It is None for the usual call, which reverts outright if it has too little.
    """
    steps = [observed.step]

    def runs_with(*limits: int) -> list[Run]:
        scenarios = [Scenario(steps, [limit]) for limit in limits]
        on_node = simulate(snapshot, scenarios) if observed.on_node else None
        return [run for (run,) in on_node or trace(snapshot, scenarios)]

    used, whole = (observed.on_node or observed.run).gas_used, snapshot.limit_for(estimate)
    if runs_with(whole, used - 1)[1].failure:
        return None
    limits = sorted({used * 65 // 64, used * 33 // 32, used * 9 // 8, estimate, whole})
    unlimited, *runs = runs_with(whole, *limits)
    enough = (n for n, run in zip(limits, runs, strict=True) if same_work(unlimited, run))
    return next(enough, whole)


def same_work(unlimited: Run, limited: Run) -> bool:
    """Equal gas shows this even where no event or return value would."""
    return not limited.failure and limited.gas_used == unlimited.gas_used
