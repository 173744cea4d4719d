"""Kills, reorgs and other accounts' transactions in any order, with each message followed."""

import random
import shlex
import shutil

import pytest

from shiftora.builds.registry import current_build
from shiftora.evidence.creation import created_address
from shiftora.workflows.send import runner
from shiftora.workflows.store import documents
from tests.support.kinds import Killed
from tests.support.network import OTHER, WALLET, until
from tests.support.stopping import Fork, Tally, as_printed, deploy_line, printed_command

SEEDS = (1, 2, 4, 9, 13, 16, 17, 18, 20)
"""Between them, they stop a release as stale, as reverted and as diverged."""
MISHAPS = 4
ENOUGH_COMMANDS = 2 * MISHAPS + 2


class Mishaps:
    """They strike before or after a transaction is sent or a file is saved."""

    def __init__(self, seed, tally, home):
        self.random, self.tally, self.net, self.home = random.Random(seed), tally, tally.net, home
        self.fork, self.happened = Fork(self.net), []

    def around(self, act, chance):
        def disturbed(*args, **options):
            self.maybe(chance)
            answer = act(*args, **options)
            until(lambda: self.net.rpc("txpool_status")["pending"] == "0x0")
            self.maybe(chance)
            return answer

        return disturbed

    def maybe(self, chance):
        if len(self.happened) < MISHAPS and self.random.random() < chance:
            kinds = self.kill, self.kill_and_lose_the_journal, self.reorg, self.another_acts
            mishap = self.random.choice(kinds)
            self.happened.append(mishap.__name__)
            mishap()

    def kill(self):
        raise Killed

    def kill_and_lose_the_journal(self):
        shutil.rmtree(self.home, ignore_errors=True)
        raise Killed

    def another_acts(self):
        self.tally.disturb(self.random.randrange(2), shut=self.random.random() < 0.4)

    def reorg(self):
        first = self.random.choice(
            [self.another_acts, lambda: self.net.send(OTHER, to=OTHER.address)]
        )
        self.fork.reorg(first, keep=self.random.choice([None, None, 1, 2]))
        self.fork = Fork(self.net)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_step_runs_twice_and_exit_0_means_a_clean_audit(bare, home, monkeypatch, seed):
    bare.manifest = bare.folder / "deployments/31337.json"
    tally, tiles = Tally(bare), current_build("ShiftoraTiles")
    tally.steps.create(tiles.init_code)
    tally.steps.list.insert(1, tally.steps.list.pop())
    previewing = shlex.join(map(str, ["shiftora", "preview", *tally.steps.flags()]))
    command = deploy_line(as_printed(bare, previewing))
    mishaps, ended = Mishaps(seed, tally, home), False
    for _ in range(ENOUGH_COMMANDS):
        try:
            with monkeypatch.context() as patch:
                patch.setattr(runner, "send", mishaps.around(runner.send, 0.3))
                patch.setattr(documents, "save", mishaps.around(documents.save, 0.03))
                run = as_printed(bare, command)
        except Killed:
            continue
        story = mishaps.happened, run.err
        assert max(tally.runs) <= 1, story
        if ended := run.status == 0 or "No step is left to send" in run.err:
            break
        if "run this command again" not in run.err:
            tally.disturb()  # or else the rest would be refused, as a step of it reverts
            if "`" in run.err:
                previewing = printed_command(run)
            else:
                assert "make a new preview" in run.err, story
            preview = as_printed(bare, previewing)
            assert preview.status == 0, (story, preview.err)
            command = deploy_line(preview)
            mishaps.fork = Fork(
                bare
            )  # a preview of the rest waits until what it relies on is final
    created = (created_address(WALLET.address, nonce) for nonce in range(bare.nonce()))
    codes = [bare.rpc("eth_getCode", address, "latest") for address in created]
    assert (ended, tally.runs, len(codes) - codes.count("0x")) == (True, [1, 1, 1], 1), story
    if run.status == 0:
        audit = bare.run("audit", bare.manifest)
        assert audit.status == 0, (story, audit.out)
