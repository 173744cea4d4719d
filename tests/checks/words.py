"""What the checks expect the bytecode to return, laid out by hand and so apart from eth-abi."""

from functools import cache

from eth_hash.auto import keccak

from shiftora.games.sudoku import codec as sudoku
from shiftora.games.sudoku.rules import Sudoku
from shiftora.games.tiles import codec as tiles
from shiftora.games.tiles.rules import Tiles

WORD = 32


def topic(signature: str) -> bytes:
    return keccak(signature.encode())


def account_topic(account: str) -> bytes:
    return bytes.fromhex(account[2:]).rjust(WORD, b"\0")


def encode(*fields: int | bytes) -> bytes:
    """The ABI encoding of unsigned integers, booleans and byte strings."""
    head, tail = [], b""
    for field in fields:
        if isinstance(field, bytes):
            head.append((WORD * len(fields) + len(tail)).to_bytes(WORD))
            tail += len(field).to_bytes(WORD) + field + bytes(-len(field) % WORD)
        else:
            head.append(field.to_bytes(WORD))
    return b"".join(head) + tail


@cache
def state_calldata(account: str) -> bytes:
    return topic("puzzles(address)")[:4] + account_topic(account)


def encode_state(state: Tiles | Sudoku) -> bytes:
    """What `puzzles(address)` returns."""
    if isinstance(state, Tiles):
        board = tiles.pack_board(state.board)
        return encode(state.round, state.moves, board, state.empty, state.active)
    words = sudoku.pack_board(state.givens, state.board)
    return encode(state.round, state.moves, *words, state.active)
