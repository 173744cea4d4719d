"""Running steps without broadcasting them. A scenario's runs end at the first step that fails."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from shiftora.devnode.installed import find_anvil
from shiftora.evidence.chain_logs import chains_own
from shiftora.rpc.node import Denied, NodeError
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows.predict.simulators import fork, on_node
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
        yield lambda scenario: _without_chains_logs(snapshot, run(scenario))


def trace(snapshot: Snapshot, scenarios: Sequence[Scenario]) -> list[list[Run]]:
    with tracer(snapshot) as run:
        return list(map(run, scenarios))


def simulate(snapshot: Snapshot, scenarios: Sequence[Scenario]) -> list[list[Run]]:
    """For gas. The node comes first, as it has the chain's own rules."""
    try:
        return [_without_chains_logs(snapshot, it) for it in on_node.simulate(snapshot, scenarios)]
    except Denied:
        raise
    except NodeError:
        return trace(snapshot, scenarios)


def _without_chains_logs(snapshot: Snapshot, runs: list[Run]) -> list[Run]:
    return [
        run._replace(logs=[log for log in run.logs if not chains_own(log, snapshot.chain_id)])
        for run in runs
    ]
