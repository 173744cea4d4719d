"""Random play over several wallets: mostly sensible, so that games get far, and often not."""

from random import Random

from shiftora.games.game import Action
from shiftora.games.sudoku.codec import pack_board
from shiftora.games.sudoku.grid import Grid, conflicting_peer
from shiftora.games.sudoku.rules import MAX_PLACEMENTS, Placement, Sudoku, pack_placements
from shiftora.games.tiles.rules import NEIGHBOURS, Tiles
from tests.checks.referee import WALLETS, Referee
from tests.checks.sudoku import SOLUTION, check_views

EPISODE = 200
"""Actions between fresh starts, after which every wallet is unstarted again."""
PUZZLE_BOUND, BATCH_BOUND = 82, 1024
"""The longest puzzle and batch that the ABI admits."""


def play_tiles(referee: Referee, actions: int, rng: Random) -> None:
    for number in range(actions):
        if number % EPISODE == 0:
            referee.clear()
        wallet = rng.choice(WALLETS)
        state: Tiles = referee.states[wallet]
        if rng.random() < (0.05 if state.active else 0.5):
            action = Action("reset")
        else:
            cell = rng.choice(NEIGHBOURS[state.empty])
            action = Action("slide", (_slip(cell, rng, 0.3), *_guards(state, rng)))
        referee.act(wallet, action)
        referee.check_state(rng.choice(WALLETS))


def play_sudoku(referee: Referee, actions: int, rng: Random) -> None:
    for number in range(actions):
        if number % EPISODE == 0:
            referee.clear()
            solution = _shuffled_solution(rng)
        wallet = rng.choice(WALLETS)
        referee.act(wallet, _sudoku_action(referee.states[wallet], solution, rng))
        other = rng.choice(WALLETS)
        referee.check_state(other)
        check_views(referee, other, _slip(rng.randrange(9), rng), _slip(rng.randrange(9), rng))


def _sudoku_action(state: Sudoku, solution: Grid, rng: Random) -> Action:
    if rng.random() < (0.06 if state.active else 0.6):
        function = rng.choice(("init_game", "reset", "start", "start"))
        if function == "start":
            puzzle = _givens(solution, rng)
            return Action(function, (_packed(puzzle, puzzle, rng),))
        return Action(function, (_puzzle(solution, rng),))
    function = rng.choice(("submit_value", "place", "place", "place_many", "replay", "set_board"))
    if function == "set_board":
        share = rng.choice((0, 0.1, 0.5, 0.9, 0.9, 1))
        board = tuple(
            given or digit * (rng.random() < share)
            for given, digit in zip(state.givens, solution, strict=True)
        )
        position = rng.choice((0, rng.randrange(300), 2**32 - 1))
        return Action(function, (_packed(state.givens, board, rng), position, *_guards(state, rng)))
    start = state.givens if function == "replay" else state.board
    if function in ("place_many", "replay"):
        return Action(function, (_batch(state.givens, start, solution, rng), *_guards(state, rng)))
    ((cell, digit),) = _placements(state.givens, start, solution, 1, rng)
    move = tuple(_slip(value, rng) for value in (*divmod(cell, 9), digit))
    return Action(function, move + (_guards(state, rng) if function == "place" else ()))


def _givens(solution: Grid, rng: Random) -> Grid:
    cells = set(rng.sample(range(81), rng.choice((0, 17, 30, 50, 75, 79, 80, 81))))
    return tuple(digit if cell in cells else 0 for cell, digit in enumerate(solution))


def _packed(givens: Grid, board: Grid, rng: Random) -> tuple[int, ...]:
    """A packed board, now and then with a bit flipped, or with anything at all in some cell."""
    words = list(pack_board(givens, board))
    while rng.random() < 0.35:
        word, at = rng.randrange(2), 5 * rng.randrange(46)
        words[word] ^= rng.choice((1 << rng.randrange(256), rng.randrange(32) << at))
    return tuple(words)


def _puzzle(solution: Grid, rng: Random) -> tuple[int, ...]:
    puzzle = list(_givens(solution, rng))
    while rng.random() < 0.25:
        puzzle[rng.randrange(81)] = _any_byte(rng)
    length = rng.choice((0, 80, PUZZLE_BOUND)) if rng.random() < 0.1 else 81
    return tuple((puzzle * 2)[:length])


def _batch(givens: Grid, start: Grid, solution: Grid, rng: Random) -> bytes:
    if rng.random() < 0.15:
        batch = [(cell, solution[cell]) for cell in range(81) if start[cell] != solution[cell]]
        rng.shuffle(batch)
    else:
        long = (51, MAX_PLACEMENTS, MAX_PLACEMENTS + 1, BATCH_BOUND // 2)
        count = rng.choice(long) if rng.random() < 0.1 else rng.randrange(20)
        batch = _placements(givens, start, solution, count, rng)
    packed = bytearray(pack_placements(batch))
    while packed and rng.random() < 0.25:
        packed[rng.randrange(len(packed))] = _any_byte(rng)
    return bytes(packed[:-1] if rng.random() < 0.05 else packed)


def _placements(
    givens: Grid, start: Grid, solution: Grid, count: int, rng: Random
) -> list[Placement]:
    """Placements that the rules accept where there are any; some lead away from the solution."""
    board = list(start)
    cells = [cell for cell in range(81) if not givens[cell]]
    placements: list[Placement] = []
    for cell in rng.choices(cells, k=count):
        digit = solution[cell] if rng.random() < 0.9 else rng.randint(1, 9)
        if conflicting_peer(board, cell, digit) is not None and placements:
            cell, digit = placements[-1]
        board[cell] = digit
        placements.append((cell, digit))
    return placements


def _shuffled_solution(rng: Random) -> Grid:
    digits = rng.sample(range(1, 10), 9)
    rows, cols = (
        [3 * group + line for group in rng.sample(range(3), 3) for line in rng.sample(range(3), 3)]
        for _ in range(2)
    )
    return tuple(digits[SOLUTION[9 * row + col] - 1] for row in rows for col in cols)


def _guards(state: Tiles | Sudoku, rng: Random) -> tuple[int, int]:
    """The true guards, or now and then ones that are wrong in a single bit."""
    round_, moves = state.round, state.moves
    if rng.random() < 0.05:
        round_ ^= 1 << rng.choice((0, rng.randrange(64)))
    if rng.random() < 0.05:
        moves ^= 1 << rng.choice((0, rng.randrange(32)))
    return round_, moves


def _slip(value: int, rng: Random, chance: float = 0.1) -> int:
    return _any_byte(rng) if rng.random() < chance else value


def _any_byte(rng: Random) -> int:
    """Any byte, but mostly one near a limit, or one that masking would make look legal."""
    near = rng.randrange(11)
    return rng.choice((near, near, near, 16 + near, 76 + near, 128 + near, rng.randrange(256)))
