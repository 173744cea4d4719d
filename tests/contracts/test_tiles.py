import pytest

from shiftora.games.tiles.rules import INITIAL_BOARD, Tiles
from tests.contracts.chain import raw_logs

SLID = "uint64,uint8,uint64,uint32,bool"
NEIGHBOURS = ("13", "024", "15", "046", "1357", "248", "37", "468", "57")
# The slides that bring the space to each cell, well away from the solved board.
ROUTES = ("10", "1", "12", "3", "", "5", "36", "367", "58")


@pytest.fixture
def alice(tiles_players):
    return tiles_players[0]


def slide(player, *cells):
    for cell in cells:
        player.play("slide", int(cell), *player.guards)


def test_the_published_boards_are_the_initial_and_the_solved(tiles):
    assert (tiles.INITIAL_BOARD(), tiles.SOLVED_BOARD()) == (0x857604321, 0x087654321)


def test_an_unstarted_wallet_reads_as_zeroes(tiles, alice):
    assert tuple(tiles.puzzles(alice.wallet)) == (0, 0, 0, 0, False)


def test_reset_starts_round_one_on_the_initial_board(tiles, alice):
    receipt = alice.play("reset")
    assert raw_logs(receipt) == [alice.log("Reset", "uint64,uint64", 1, 0x857604321)]
    state = tiles.puzzles(alice.wallet)
    assert (state.round, state.moves, state.board) == (1, 0, 0x857604321)
    assert (state.empty, state.active) == (4, True)


@pytest.mark.parametrize("cells", ["1", "78"], ids=["active", "solved"])
def test_reset_replaces_a_round(tiles, alice, cells):
    alice.play("reset")
    slide(alice, *cells)
    assert raw_logs(alice.play("reset")) == [alice.log("Reset", "uint64,uint64", 2, 0x857604321)]
    assert tuple(tiles.puzzles(alice.wallet)) == (2, 0, 0x857604321, 4, True)


def test_two_slides_solve_the_board_and_end_the_round(tiles, alice):
    alice.play("reset")
    first, last = alice.play("slide", 7, 1, 0), alice.play("slide", 8, 1, 1)
    assert raw_logs(first) == [alice.log("Slid", SLID, 1, 7, 0x807654321, 1, False)]
    assert raw_logs(last) == [alice.log("Slid", SLID, 1, 8, 0x087654321, 2, True)]
    assert tuple(tiles.puzzles(alice.wallet)) == (1, 2, 0x087654321, 8, False)
    alice.is_refused("tiles: inactive", "slide", 7, 1, 2)


@pytest.mark.parametrize("space", range(9))
def test_of_nine_cells_only_those_beside_the_space_slide(tiles, alice, space):
    alice.play("reset")
    slide(alice, *ROUTES[space])
    assert tiles.puzzles(alice.wallet).empty == space
    for cell in range(9):
        if str(cell) in NEIGHBOURS[space]:
            slide(alice, cell, space)
        else:
            alice.is_refused("tiles: not adjacent", "slide", cell, *alice.guards)


def test_refusals_fire_in_order(alice):
    alice.is_refused("tiles: inactive", "slide", 9, 7, 7)
    alice.play("reset")
    alice.is_refused("tiles: stale state", "slide", 9, 7, 7)
    alice.is_refused("tiles: bad cell", "slide", 9, 1, 0)
    alice.is_refused("tiles: not adjacent", "slide", 8, 1, 0)


def test_the_guards_of_the_unstarted_state_do_not_start_it(alice):
    alice.is_refused("tiles: inactive", "slide", 1, 0, 0)


@pytest.mark.parametrize("cell", [10, 17, 255])
def test_a_cell_off_the_board_is_refused(alice, cell):
    alice.play("reset")
    alice.is_refused("tiles: bad cell", "slide", cell, 1, 0)


@pytest.mark.parametrize("guards", [(0, 0), (2, 0), (1, 1), (0, 1), (1 + 2**63, 0), (1, 2**31)])
def test_a_slide_with_either_guard_wrong_is_stale(alice, guards):
    alice.play("reset")
    alice.is_refused("tiles: stale state", "slide", 1, *guards)


def test_a_slide_stays_stale_when_its_board_comes_back(alice):
    alice.play("reset")
    slide(alice, 1, 4)
    assert alice.state.board == INITIAL_BOARD
    alice.is_refused("tiles: stale state", "slide", 7, 1, 0)
    alice.play("reset")
    alice.is_refused("tiles: stale state", "slide", 7, 1, 0)


def test_wallets_do_not_touch_each_others_boards(tiles_players):
    alice, bob, carol = tiles_players
    alice.play("reset")
    bob.is_refused("tiles: inactive", "slide", 1, 1, 0)
    bob.play("reset")
    slide(alice, 7, 8)
    slide(bob, 1)
    alice.play("reset")
    for player in (alice, bob, carol):
        player.check_state()


def test_the_round_stops_at_its_limit(alice):
    alice = alice.starting_at(Tiles(2**64 - 2, 0, INITIAL_BOARD))
    alice.play("reset")
    alice.is_refused("tiles: counter overflow", "reset")
    alice.play("slide", 1, 2**64 - 1, 0)


def test_the_moves_stop_at_their_limit_until_a_reset(alice):
    alice = alice.starting_at(Tiles(1, 2**32 - 2, INITIAL_BOARD))
    slide(alice, 1)
    alice.is_refused("tiles: not adjacent", "slide", 8, 1, 2**32 - 1)
    alice.is_refused("tiles: counter overflow", "slide", 4, 1, 2**32 - 1)
    alice.play("reset")
    alice.play("slide", 1, 2, 0)
