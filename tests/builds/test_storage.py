"""The storage that the rules predict for a move is what each released build's bytecode writes."""

from random import Random

import pytest

from shiftora.builds.registry import packaged
from shiftora.evidence.document import checksummed
from shiftora.games.chain import moves
from shiftora.games.registry import game_by_hash
from tests.checks.random_play import play_sudoku, play_tiles
from tests.checks.referee import ACCEPTED, CONTRACT, Referee


class StorageReferee(Referee):
    def act(self, wallet, action):
        if action.function not in self.game.writes:
            return None
        state, old = self.states[wallet], self.stored(wallet)
        if (outcome := super().act(wallet, action)) == ACCEPTED:
            new, held = self.stored(wallet), dict(enumerate(old.values()))
            write = self.game, checksummed(CONTRACT), wallet, state, action
            predicted = moves.predict(*write, held).storage
            changed = [(slot, old[slot], new[slot]) for slot in old if old[slot] != new[slot]]
            assert [(each.slot, each.before, each.after) for each in predicted] == changed, action
            # A review keeps only the slots that change, and those are enough to derive it again.
            kept = {index: held[index] for index, slot in enumerate(old) if old[slot] != new[slot]}
            assert moves.predict(*write, kept).storage == predicted
            self.outcomes[action.function] += 1
        return outcome


@pytest.mark.parametrize("build", packaged(), ids=lambda build: f"{build.name}-{build.number}")
def test_predicted_storage_is_what_the_bytecode_writes(build):
    referee = StorageReferee(game_by_hash(build.runtime_hash))
    play = {"tiles": play_tiles, "sudoku": play_sudoku}[referee.game.name]
    play(referee, 1_000, Random(27))
    assert all(referee.outcomes[function] for function in referee.game.writes)
