"""The public library, on Ape's contracts, accounts and receipts."""

import pytest

import shiftora
from tests.checks.slots import first_slot


def test_predicted_move_is_asserted_on_an_ape_receipt(tiles, accounts):
    alice = accounts[1]
    tiles.reset(sender=alice)
    expected = shiftora.predict(tiles, alice, "slide", 7, 1, 0)
    shiftora.assert_receipt(tiles.slide(7, 1, 0, sender=alice), expected)
    assert (expected.board, expected.moves) == ((1, 2, 3, 4, 5, 6, 7, 0, 8), 1)


def test_another_move_fails_the_assertion(sudoku, accounts):
    alice = accounts[1]
    sudoku.init_game([0] * 81, sender=alice)
    expected = shiftora.predict(sudoku, alice, "place_many", bytes([0, 1]), 1, 0)
    with pytest.raises(AssertionError, match="not the predicted one"):
        shiftora.assert_receipt(sudoku.place_many(bytes([0, 2]), 1, 0, sender=alice), expected)


def test_move_writes_only_its_own_wallets_slots(tiles, sudoku, accounts):
    for wallet in accounts[1], accounts[2]:
        first = first_slot(wallet.address)
        for receipt, contract, slots in (
            (tiles.reset(sender=wallet), "ShiftoraTiles", [first]),
            (tiles.slide(7, 1, 0, sender=wallet), "ShiftoraTiles", [first]),
            (sudoku.reset([1] + [0] * 80, sender=wallet), "Sudoku", [first, first + 1]),
            (sudoku.place(0, 1, 2, 1, 0, sender=wallet), "Sudoku", [first]),
            (sudoku.place(8, 8, 2, 1, 1, sender=wallet), "Sudoku", [first + 1]),
        ):
            seen = shiftora.effects(receipt, names={"player": wallet})
            written = [(each["contract"], int(each["slot"], 16)) for each in seen.storage]
            assert (written, seen.balances) == ([(contract, slot) for slot in slots], [])
            assert all("[player]" in line for line in str(seen).splitlines())
