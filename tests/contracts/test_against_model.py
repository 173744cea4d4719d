"""State machines that hold each contract against its model, over three wallets."""

import ape
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from shiftora.games.game import Action
from shiftora.games.refusal import Refusal
from shiftora.games.sudoku.grid import UNITS
from shiftora.games.tiles.rules import NEIGHBOURS
from tests.contracts.puzzle import BLANK, PLACEMENTS, PUZZLE, SOLUTION, batch, board, changed


def mostly(usual, unusual):
    return st.sampled_from([usual] * 4 + [unusual]).flatmap(lambda strategy: strategy)


WHO = st.integers(0, 2)
BYTE = st.integers(0, 10) | st.integers(0, 255)
GUARD_ERROR = mostly(st.just((0, 0)), st.sampled_from([(1, 0), (0, 1), (2**63, 0), (0, 2**31)]))
PLACEMENT = mostly(st.sampled_from(PLACEMENTS), st.tuples(st.integers(0, 82), BYTE))
BATCH = mostly(
    st.lists(PLACEMENT, max_size=4).map(lambda placements: batch(*placements)),
    st.binary(max_size=5) | st.just(batch(*PLACEMENTS)),
)
PUZZLES = mostly(
    st.sampled_from([PUZZLE, BLANK, changed(SOLUTION, {2: 0})]),
    st.builds(changed, st.just(PUZZLE), st.dictionaries(st.integers(0, 80), BYTE, max_size=2))
    | st.sampled_from([SOLUTION, PUZZLE[:80]]),
)


class Machine(RuleBasedStateMachine):
    def __init__(self, players, outcomes):
        super().__init__()
        self.players, self.outcomes = players, outcomes
        self.snapshot = ape.chain.snapshot()

    def teardown(self):
        ape.chain.restore(self.snapshot)
        for player in self.players:
            player.state = player.game.unstarted

    def guards(self, who, error):
        return [true ^ wrong for true, wrong in zip(self.players[who].guards, error, strict=True)]

    def act(self, who, function, *args):
        player = self.players[who]
        before = player.state
        try:
            player.game.predict(before, player.wallet.address, Action(function, args))
        except Refusal as refusal:
            player.is_refused(refusal.reason, function, *args)
            self.outcomes.add(refusal.reason)
        else:
            player.play(function, *args)
            assert player.guards > (before.round, before.moves)
            self.outcomes.add(function)
        self.players[who - 1].check_state()
        self.players[who - 2].check_state()


class TilesMachine(Machine):
    @initialize()
    def start_two_wallets(self):
        self.act(0, "reset")
        self.act(1, "reset")

    @rule(who=WHO)
    def reset(self, who):
        self.act(who, "reset")

    @rule(who=WHO, way=st.integers(-2, 1), error=GUARD_ERROR)
    def slide_a_neighbour(self, who, way, error):
        cell = NEIGHBOURS[self.players[who].state.empty][way]
        self.act(who, "slide", cell, *self.guards(who, error))

    @rule(who=WHO, cell=BYTE, error=GUARD_ERROR)
    def slide_any_cell(self, who, cell, error):
        self.act(who, "slide", cell, *self.guards(who, error))

    @invariant()
    def a_started_board_has_each_tile_once(self):
        for player in self.players:
            assert player.state.round == 0 or sorted(player.state.board) == list(range(9))


class SudokuMachine(Machine):
    @initialize()
    def start_two_wallets(self):
        self.act(0, "init_game", PUZZLE)
        self.act(1, "init_game", changed(SOLUTION, dict.fromkeys((2, 3, 72), 0)))

    @rule(who=WHO, function=st.sampled_from(["reset", "init_game"]), puzzle=PUZZLES)
    def start(self, who, function, puzzle):
        self.act(who, function, puzzle)

    @rule(who=WHO, puzzle=PUZZLES.filter(lambda puzzle: len(puzzle) == 81))
    def start_packed(self, who, puzzle):
        self.act(who, "start", board(puzzle))

    @rule(who=WHO, placements=st.lists(PLACEMENT, max_size=4), error=GUARD_ERROR)
    def set_board(self, who, placements, error):
        packed = board(self.players[who].state.givens, placements)
        self.act(who, "set_board", packed, len(placements), *self.guards(who, error))

    @rule(who=WHO, placement=PLACEMENT)
    def submit_value(self, who, placement):
        cell, digit = placement
        self.act(who, "submit_value", *divmod(cell, 9), digit)

    @rule(who=WHO, placement=PLACEMENT, error=GUARD_ERROR)
    def place(self, who, placement, error):
        cell, digit = placement
        self.act(who, "place", *divmod(cell, 9), digit, *self.guards(who, error))

    @rule(who=WHO, placements=BATCH, error=GUARD_ERROR)
    def place_many(self, who, placements, error):
        self.act(who, "place_many", placements, *self.guards(who, error))

    @rule(who=WHO, placements=BATCH, error=GUARD_ERROR)
    def replay(self, who, placements, error):
        self.act(who, "replay", placements, *self.guards(who, error))

    @invariant()
    def givens_stay_and_no_unit_repeats_a_digit(self):
        for state in (player.state for player in self.players):
            assert all(given in (0, state.board[cell]) for cell, given in enumerate(state.givens))
            for unit in UNITS:
                digits = [state.board[cell] for cell in unit if state.board[cell]]
                assert len(digits) == len(set(digits))


def run(machine, players, examples):
    """Return the writes that were accepted and the reasons that were met."""
    outcomes = set()
    brief = settings(
        max_examples=examples,
        stateful_step_count=25,
        suppress_health_check=list(HealthCheck),
        # Shrinking replays a failure hundreds of times, at a few transactions a second.
        phases=[Phase.generate],
        report_multiple_bugs=False,
    )
    run_state_machine_as_test(lambda: machine(players, outcomes), settings=brief)
    return outcomes


def test_the_tiles_play_as_their_model(tiles_players):
    outcomes = run(TilesMachine, tiles_players, examples=5)
    assert outcomes > {"reset", "slide", "tiles: not adjacent"}


def test_the_sudoku_plays_as_its_model(sudoku_players):
    outcomes = run(SudokuMachine, sudoku_players, examples=10)
    assert outcomes >= sudoku_players[0].game.writes.keys() - {"reset"}
