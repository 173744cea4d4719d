"""Running steps without broadcasting them. A scenario's runs end at the first step that fails."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from shiftora.devnode.installed import find_anvil
from shiftora.evidence.chain_logs import chains_own
from shiftora.rpc.node import Denied, NodeError
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows.predict.simulators import batch, fork, on_node
from shiftora.workflows.predict.simulators.scenario import Run, Scenario, Tracer


@contextmanager
def tracer(snapshot: Snapshot) -> Iterator[Tracer]:
    """It shows every effect, however deep: on an anvil fork, or in py-evm if there is no anvil."""
    if find_anvil():
        opened = fork.tracer(snapshot)
    else:
        from shiftora.workflows.predict.simulators import local  # loading an EVM takes a second

        opened = local.tracer(snapshot)
    with opened as run:

        def trace_steps(scenario: Scenario) -> list[Run]:
            if batch.is_batch(snapshot, scenario):
                return list(batch.runs_in_batch(trace_steps, snapshot, scenario))
            return [_without_chains_logs(snapshot, each) for each in run(scenario)]

        yield trace_steps


def trace(snapshot: Snapshot, scenarios: Sequence[Scenario]) -> list[list[Run]]:
    with tracer(snapshot) as run:
        return list(map(run, scenarios))


def simulate(snapshot: Snapshot, scenarios: Sequence[Scenario]) -> list[list[Run]] | None:
    """By the node, which has the chain's own rules; None if it cannot. A batch has one run."""
    in_batch = batch.is_batch(snapshot, scenarios[0])
    asked = [batch.as_transaction(snapshot, each) if in_batch else each for each in scenarios]
    try:
        found = on_node.simulate(snapshot, asked)
    except Denied:
        raise
    except NodeError:
        return None
    if in_batch:
        found = [[batch.without_the_safes_own(snapshot, run)] for (run,) in found]
    return [[_without_chains_logs(snapshot, run) for run in runs] for runs in found]


def _without_chains_logs(snapshot: Snapshot, run: Run) -> Run:
    return run._replace(logs=[log for log in run.logs if not chains_own(log, snapshot.chain_id)])
