"""Running a user's deploy script on a private fork, to learn which steps it would send."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import IO

from shiftora.errors import BadInput, Refused
from shiftora.evidence.cost import ether
from shiftora.evidence.facts import Header
from shiftora.evidence.plan import MAX_STEPS, Step
from shiftora.jsonrpc.server import serving
from shiftora.processes import supervised
from shiftora.rpc import calls
from shiftora.rpc.node import Node
from shiftora.rpc.relay import Relay
from shiftora.text import plain, without_urls
from shiftora.workflows.predict.forking import forked
from shiftora.workflows.predict.leftovers import scratch_for
from shiftora.workflows.predict.recorder import Recorder
from shiftora.workflows.predict.recording import Recording
from shiftora.workflows.predict.script_environment import ScriptEnvironment
from shiftora.workflows.predict.simulators.fork import ForkEngine
from shiftora.workflows.predict.simulators.scenario import Override, Run, SimulatedBlock

MAX_OUTPUT_BYTES = 64 * 2**20

_FLAGS = "--auto-impersonate", "--prune-history", "32"  # each old state is a whole copy
_SPARE_ETHER = 10**24
_OUT_OF_ETHER = re.compile(r"OutOfFunds|InsufficientFunds")
"""What forge and titanoboa print. Each tries a step in an EVM of its own, where we cannot lend."""
_SHOWN_LINES, _SHOWN_BYTES = 12, 1_500


class _ScriptLacksEther(Refused):
    pass


def steps_from_script(
    node: Node, sender: str, command: str, timeout: float, passed_on: Collection[str] = ()
) -> Recording:
    """`command` is a line for the shell, and `passed_on` names secrets that it may have."""
    if not command.strip():
        raise BadInput("--run needs a command, such as 'python deploy.py'")
    environment = ScriptEnvironment(node, passed_on)
    chain_id, head = node.reader().batch(calls.chain_id(), calls.head())
    relay = Relay(node, chain_id, head.number, blocks_to_mine=MAX_STEPS, may_move=True)
    script = _Script(command, timeout, environment, sender, node, relay)
    try:
        return script.record()
    except _ScriptLacksEther:  # the preview should say how much
        return script.record(_SPARE_ETHER)


@dataclass(frozen=True)
class _Script:
    command: str
    timeout: float
    environment: ScriptEnvironment
    sender: str
    node: Node
    relay: Relay

    def record(self, spare_ether: int = 0) -> Recording:
        _, balance, _ = self.relay.account(self.sender)
        with forked(self.relay, *_FLAGS) as fork:
            fork.ask("anvil_setBalance", self.sender, hex(balance + spare_ether))
            recorder = Recorder(fork, self.sender)
            forge_ran = self._run(recorder)
        steps, runs, pauses = zip(*recorder.recorded, strict=True)
        seen = [[run] for run in runs]
        if forge_ran:
            for each, run in zip(
                seen, self._as_forge_ran(steps, recorder.first_block), strict=False
            ):
                each.append(run)
        cautions = list(recorder.cautions.values())
        if spare_ether:
            cautions.append(
                f"the script failed with the sender's {ether(balance)}, and was run again with "
                f"{ether(spare_ether)} more, so any amount that it took from that balance is untrue"
            )
        if self.relay.state_block != self.relay.block:
            cautions.append(
                f"the node dropped the state of block {self.relay.block} while the script ran, so "
                f"some of what the script read is from as late as block {self.relay.state_block}"
            )
        return Recording(list(steps), cautions, pauses, seen)

    def _run(self, recorder: Recorder) -> bool:
        """Whether it was a script of forge's. One that sent nothing is refused."""
        with (
            tempfile.TemporaryFile() as output,
            serving(recorder.answer, secret=False) as url,  # Ape takes no path
            scratch_for(url) as scratch,
        ):
            with supervised(
                ["/bin/sh", "-c", self.command],
                str(scratch.folder),
                env=self.environment.variables(url, self.sender) | scratch.variables,
                stdout=output,
                stderr=subprocess.STDOUT,
            ) as script:
                problem = _wait(script, recorder, output, self.timeout)
            if recorder.node_fault:
                raise recorder.node_fault
            if problem:
                raise self._refusal(problem, output, stopped_by_us=bool(recorder.problem))
            return scratch.forge_ran

    def _as_forge_ran(self, steps: Sequence[Step], header: Header) -> Iterator[Run]:
        """forge works out every argument before it sends anything, all in the newest block."""
        where = SimulatedBlock.as_mined(header)
        with forked(self.relay) as fork:
            engine = ForkEngine(fork)
            engine.override(self.sender, Override(balance=2 * _SPARE_ETHER))
            for step in steps:
                message = calls.message(self.sender, step, where.gas_limit)
                trace = engine.run(message | {"gasPrice": hex(where.base_fee)}, where)
                yield Run.of(where.when, trace)

    def _refusal(self, problem: str, output: IO[bytes], stopped_by_us: bool) -> Refused:
        output.seek(max(os.fstat(output.fileno()).st_size - 2**16, 0))
        printed = output.read().decode(errors="replace")
        text = self.node.redact(without_urls(self.environment.redact(printed)))[-_SHOWN_BYTES:]
        uncoloured = re.sub(r"\x1b\[[0-9;]*m", "", text)
        lines = [plain(line.strip()) for line in uncoloured.splitlines() if line.strip()]
        lines = lines[-_SHOWN_LINES:]
        message, withheld = f"the script {problem}. ", list(map(plain, self.environment.withheld))
        if withheld:
            message += f"It was not given {', '.join(withheld)}; --env NAME passes a secret on. "
        message += f"Its output ended: {' | '.join(lines)}" if lines else "It printed nothing."
        kind = _ScriptLacksEther if _OUT_OF_ETHER.search(printed) and not stopped_by_us else Refused
        return kind(message, output=lines, withheld=withheld)


def _wait(
    script: "subprocess.Popen[bytes]", recorder: Recorder, output: IO[bytes], timeout: float
) -> str | None:
    """What was wrong with the script, if anything."""
    deadline = time.monotonic() + timeout
    while script.poll() is None and not (recorder.problem or recorder.node_fault):
        if time.monotonic() > deadline:
            return f"did not finish within {timeout:g} seconds"
        if os.fstat(output.fileno()).st_size > MAX_OUTPUT_BYTES:
            return f"printed more than {MAX_OUTPUT_BYTES // 2**20} MiB"
        time.sleep(0.01)
    if recorder.problem or recorder.node_fault:
        return recorder.problem
    if script.returncode:
        return f"failed with exit status {script.returncode}"
    if not recorder.recorded:
        return "sent no transaction to the node in ETH_RPC_URL, so there is nothing to preview"
    return None
