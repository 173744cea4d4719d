# pragma version 0.4.3
# pragma evm-version cancun
"""
@title Sudoku
@license MIT
@notice One Sudoku for each wallet, and only that wallet can change it. Rows and columns are 0 to
        8, and a cell is `9 * row + col`. The events are the game's history.
@dev There is no owner, fee, fallback or external call. `sudoku_board` holds the rules of the
     board, and draws its two words. Only `_load` reads storage, and only `_save` writes it.

     A wallet's state is two slots, which are zero until its first round. Each has a move counter
     of its own, so that a move which changes one word of the board changes one slot:

         bit    256          225     180           0
         slot 0 | low_moves  |      low word       |
         slot 1 | high_moves | round |  high word  |

     Whether a board is solved is read from the board, and never stored.
"""

from .modules import sudoku_board


# A game as `puzzles` returns it.
struct Puzzle:
    round: uint64
    moves: uint32
    board: uint256[2]
    active: bool


# A game as it is stored. The round's moves are the sum of the two counters.
struct Game:
    round: uint256
    low_moves: uint256
    high_moves: uint256
    board: uint256[2]


# A round has begun, on a board of givens.
event Reset:
    account: indexed(address)
    round: uint64
    board: uint256[2]


# One digit was placed. Here and below, `board`, `moves` and `solved` are as the move left them.
event Placed:
    account: indexed(address)
    round: uint64
    row: uint8
    col: uint8
    digit: uint8
    board: uint256[2]
    moves: uint32
    solved: bool


# `placements` were made on the board as it stood.
event PlacedMany:
    account: indexed(address)
    round: uint64
    placements: Bytes[sudoku_board.BATCH_BOUND]
    board: uint256[2]
    moves: uint32
    solved: bool


# The board went back to its givens, and then `placements` were made.
event Replayed:
    account: indexed(address)
    round: uint64
    placements: Bytes[sudoku_board.BATCH_BOUND]
    board: uint256[2]
    moves: uint32
    solved: bool


# The whole board was replaced. `position` is where the caller says it lies in the history.
event BoardSet:
    account: indexed(address)
    round: uint64
    position: uint32
    board: uint256[2]
    moves: uint32
    solved: bool


SIDE: constant(uint256) = sudoku_board.SIDE

ROUND_AT: constant(uint256) = sudoku_board.HIGH_BITS
MOVES_AT: constant(uint256) = sudoku_board.LOW_BITS
MAX_ROUND: constant(uint256) = 2**(MOVES_AT - ROUND_AT) - 1
MAX_MOVES: constant(uint256) = 2**(256 - MOVES_AT) - 1

PLAYING: constant(uint8) = 0
SOLVED: constant(uint8) = 1

slots: HashMap[address, uint256[2]]


@deploy
def __init__():
    """
    @dev Sets nothing up. Without a constructor, a deployment could send ether and lose it.
    """
    pass


@external
def start(board: uint256[2]):
    """
    @notice Begins your next round, or your first, whatever became of the last one.
    @param board The packed givens, with every digit flagged as one. They need not have a solution.
    """
    self._start(board)


@external
def init_game(puzzle: DynArray[uint8, sudoku_board.PUZZLE_BOUND]):
    """
    @notice Begins your first round. Unlike `reset`, it can never discard a game.
    @param puzzle 81 digits, row by row; 0 is an empty cell.
    """
    assert self._load(msg.sender).round == 0, "sudoku: already started"
    self._start(sudoku_board._from_puzzle(puzzle))


@external
def reset(puzzle: DynArray[uint8, sudoku_board.PUZZLE_BOUND]):
    """
    @notice Does what `start` does, from a puzzle that is not packed.
    @param puzzle 81 digits, row by row; 0 is an empty cell.
    """
    self._start(sudoku_board._from_puzzle(puzzle))


@external
def submit_value(row: uint8, col: uint8, digit: uint8):
    """
    @notice Places a digit on your board, in whatever state it is when this is mined.
    @param row The row, 0 to 8.
    @param col The column, 0 to 8.
    @param digit The digit, 1 to 9. It may overwrite one of your own.
    """
    # As `_playing_at`, without the guards.
    game: Game = self._load(msg.sender)
    assert game.round != 0, "sudoku: not started"
    assert not sudoku_board._is_full(game.board), "sudoku: solved"
    self._place(game, row, col, digit)


@external
def place(row: uint8, col: uint8, digit: uint8, expectedRound: uint64, expectedMoves: uint32):
    """
    @notice Places a digit on your board, unless the board has moved on since you chose it.
    @param row The row, 0 to 8.
    @param col The column, 0 to 8.
    @param digit The digit, 1 to 9. It may overwrite one of your own.
    @param expectedRound The round that the move was chosen for.
    @param expectedMoves How many moves that round had when it was chosen.
    """
    self._place(self._playing_at(expectedRound, expectedMoves), row, col, digit)


@external
def place_many(
    placements: Bytes[sudoku_board.BATCH_BOUND], expectedRound: uint64, expectedMoves: uint32
):
    """
    @notice Makes 1 to 256 placements in order, or none if any is refused. Each counts as a move.
    @param placements Two bytes a placement: the cell, then the digit.
    @param expectedRound The round that the batch was chosen for.
    @param expectedMoves How many moves that round had when it was chosen.
    """
    game: Game = self._playing_at(expectedRound, expectedMoves)
    assert len(placements) != 0, "sudoku: bad length"

    board: uint256[2] = sudoku_board._place_all(game.board, placements)
    moves: uint32 = self._save(game, board, len(placements) // 2)
    log PlacedMany(
        account=msg.sender,
        round=expectedRound,
        placements=placements,
        board=board,
        moves=moves,
        solved=sudoku_board._is_full(board),
    )


@external
def replay(
    placements: Bytes[sudoku_board.BATCH_BOUND], expectedRound: uint64, expectedMoves: uint32
):
    """
    @notice Takes your board back to its givens, then makes 0 to 256 placements in order. Like
            `set_board`, this serves to undo, redo and jump.
    @dev It counts as one move. `moves` never falls, so an undo cannot revive a stale guard.
    @param placements Two bytes a placement: the cell, then the digit.
    @param expectedRound The round that the replay was chosen for.
    @param expectedMoves How many moves that round had when it was chosen.
    """
    game: Game = self._playing_at(expectedRound, expectedMoves)
    board: uint256[2] = sudoku_board._place_all(sudoku_board._givens(game.board), placements)
    moves: uint32 = self._save(game, board, 1)
    log Replayed(
        account=msg.sender,
        round=expectedRound,
        placements=placements,
        board=board,
        moves=moves,
        solved=sudoku_board._is_full(board),
    )


@external
def set_board(board: uint256[2], position: uint32, expectedRound: uint64, expectedMoves: uint32):
    """
    @notice Replaces all your own digits at once, at a cost that does not grow with their number.
    @dev It counts as one move, as `replay` does.
    @param board The packed board, with the round's givens as they are.
    @param position How many placements of the round's history lead to it. This is only logged.
    @param expectedRound The round that the board was chosen for.
    @param expectedMoves How many moves that round had when it was chosen.
    """
    game: Game = self._playing_at(expectedRound, expectedMoves)
    sudoku_board._check_change(game.board, board)

    moves: uint32 = self._save(game, board, 1)
    log BoardSet(
        account=msg.sender,
        round=expectedRound,
        position=position,
        board=board,
        moves=moves,
        solved=sudoku_board._is_full(board),
    )


@external
@view
def get_state(account: address = msg.sender) -> (uint8, uint32):
    """
    @notice Reads how far a started game has come.
    @param account The wallet; the caller by default.
    @return The status (0 playing, 1 solved), and the moves of this round.
    """
    game: Game = self._started(account)
    status: uint8 = SOLVED if sudoku_board._is_full(game.board) else PLAYING
    return status, convert(game.low_moves + game.high_moves, uint32)


@external
@view
def get_cell(row: uint8, col: uint8, account: address = msg.sender) -> (uint8, bool):
    """
    @notice Reads one cell of a started game.
    @param row The row, 0 to 8.
    @param col The column, 0 to 8.
    @param account The wallet; the caller by default.
    @return The digit (0 if empty), and whether it is a given.
    """
    assert convert(max(row, col), uint256) < SIDE, "sudoku: bad cell"
    game: Game = self._started(account)
    return sudoku_board._read(game.board, convert(row, uint256) * SIDE + convert(col, uint256))


@external
@view
def is_solved(account: address = msg.sender) -> bool:
    """
    @notice Tells whether a started game is solved.
    @param account The wallet; the caller by default.
    @return True from the move that fills the board until the next round.
    """
    return sudoku_board._is_full(self._started(account).board)


@external
@view
def puzzles(account: address) -> Puzzle:
    """
    @notice Reads a wallet's whole game.
    @param account The wallet.
    @return Its round, moves, board, and whether it can move. All are zero if it has not started.
    """
    game: Game = self._load(account)
    return Puzzle(
        round=convert(game.round, uint64),
        moves=convert(game.low_moves + game.high_moves, uint32),
        board=game.board,
        active=game.round != 0 and not sudoku_board._is_full(game.board),
    )


@internal
def _start(board: uint256[2]):
    """
    @dev Begins the caller's next round. All three starts come through here.
    @param board The packed givens, not yet checked.
    """
    sudoku_board._check_start(board)
    game: Game = empty(Game)
    game.round = self._load(msg.sender).round + 1
    assert game.round <= MAX_ROUND, "sudoku: counter overflow"

    self._save(game, board, 0)
    log Reset(account=msg.sender, round=convert(game.round, uint64), board=board)


@internal
def _place(game: Game, row: uint8, col: uint8, digit: uint8):
    """
    @dev Makes a single move for the caller.
    @param game The caller's game, which is in play.
    @param row The row. Any past 8 makes a cell past 80, which the board refuses.
    @param col The column.
    @param digit The digit.
    """
    assert convert(col, uint256) < SIDE, "sudoku: bad cell"
    board: uint256[2] = sudoku_board._place(
        game.board, convert(row, uint256) * SIDE + convert(col, uint256), convert(digit, uint256)
    )
    moves: uint32 = self._save(game, board, 1)
    log Placed(
        account=msg.sender,
        round=convert(game.round, uint64),
        row=row,
        col=col,
        digit=digit,
        board=board,
        moves=moves,
        solved=sudoku_board._is_full(board),
    )


@internal
@view
def _started(account: address) -> Game:
    """
    @dev Loads a game, and refuses one that has not started.
    @param account The wallet.
    @return Its game.
    """
    game: Game = self._load(account)
    assert game.round != 0, "sudoku: not started"
    return game


@internal
@view
def _playing_at(round: uint64, moves: uint32) -> Game:
    """
    @dev Loads the caller's game, and refuses one that is not in play where the caller expects.
    @param round The expected round.
    @param moves The expected moves.
    @return The game.
    """
    game: Game = self._load(msg.sender)
    assert game.round != 0, "sudoku: not started"
    assert not sudoku_board._is_full(game.board), "sudoku: solved"
    assert (
        game.round == convert(round, uint256)
        and game.low_moves + game.high_moves == convert(moves, uint256)
    ), "sudoku: stale state"
    return game


@internal
@view
def _load(account: address) -> Game:
    """
    @dev Unpacks a wallet's slots.
    @param account The wallet.
    @return Its game, all zero if it has not started.
    """
    slots: uint256[2] = self.slots[account]
    return Game(
        round=(slots[1] >> ROUND_AT) & MAX_ROUND,
        low_moves=slots[0] >> MOVES_AT,
        high_moves=slots[1] >> MOVES_AT,
        board=[slots[0] & (2**MOVES_AT - 1), slots[1] & (2**ROUND_AT - 1)],
    )


@internal
def _save(game: Game, board: uint256[2], added: uint256) -> uint32:
    """
    @dev Counts a write's moves, and packs its outcome into the caller's slots.
    @param game The game that the write is made on.
    @param board The board after the write.
    @param added How many moves the write counts as.
    @return The round's moves after it.
    """
    # Count in a slot that changes anyway: writing the other back as it was costs only 100 gas.
    if board[0] == game.board[0]:
        game.high_moves += added
    else:
        game.low_moves += added
    moves: uint256 = game.low_moves + game.high_moves
    assert moves <= MAX_MOVES, "sudoku: counter overflow"

    self.slots[msg.sender] = [
        (game.low_moves << MOVES_AT) | board[0],
        (game.high_moves << MOVES_AT) | (game.round << ROUND_AT) | board[1],
    ]
    return convert(moves, uint32)
