"""Whole-transaction gas, from receipts, against gas.txt and the budgets. `make gas` rewrites it."""

import os
from pathlib import Path

import ape
import pytest

from shiftora.games.sudoku.intents import LONGEST_CHEAP_BATCH
from tests.checks.games import SUDOKU, TILES
from tests.checks.slots import slots
from tests.contracts.chain import Player, raw_logs, send_raw
from tests.contracts.puzzle import PLACEMENTS, PUZZLE, batch, board

SNAPSHOT = Path(__file__).with_name("gas.txt")
BUDGETS = {
    "deploy ShiftoraTiles": 360_000,
    "first reset (tiles)": 45_300,
    "later reset (tiles)": 28_200,
    "slide, worst": 30_000,
    "deploy Sudoku": 2_200_000,
    "first start": 73_500,
    "later start": 39_000,
    "set_board, 51 cells": 41_800,
    "set_board, undo to 25": 38_800,
    "submit_value, worst": 34_500,
    "place, worst": 35_000,
    "init_game": 105_000,
    "later reset (Sudoku)": 71_000,
    "place_many, 51 placements": 90_000,
    "replay, 25 placements": 64_000,
}


def tokens(calldata):
    """EIP-7623's measure of calldata: one for a zero byte, four for any other."""
    return 4 * len(calldata) - 3 * calldata.count(0)


def stored(player):
    own = slots(player.wallet.address, player.state)
    read = ape.networks.provider.web3.eth.get_storage_at
    return [int.from_bytes(read(player.contract.address, slot)) for slot in own]


def cost(player, function, *args):
    """A write's gas, and its floor: the base cost, calldata, storage and log, with no code."""
    before = stored(player)
    receipt = player.play(function, *args)
    calldata = tokens(receipt.transaction.data)
    ((_, topics, data),) = raw_logs(receipt)
    storage = sum(
        2_100 + (0 if new == old else 2_900 if old else 20_000)
        for old, new in zip(before, stored(player), strict=True)
    )
    log = 375 * (1 + len(topics)) + 8 * len(data)
    return receipt.gas_used, 21_000 + max(4 * calldata + storage + log, 10 * calldata)


def deploy(game, compiled, wallet, costs):
    contract = compiled[game.contract].deploy(sender=wallet)
    receipt = ape.chain.get_receipt(contract.txn_hash)
    costs[f"deploy {game.contract}"] = receipt.gas_used, None
    return Player(game, contract, wallet)


def tiles_costs(compiled, wallet):
    costs = {}
    player = deploy(TILES, compiled, wallet, costs)
    costs["first reset (tiles)"] = cost(player, "reset")
    costs["slide, worst"] = max(cost(player, "slide", cell, *player.guards) for cell in (7, 8))
    costs["later reset (tiles)"] = cost(player, "reset")
    return costs


def sudoku_costs(compiled, wallet, other):
    costs = {}
    player = deploy(SUDOKU, compiled, wallet, costs)
    costs["init_game"] = cost(player, "init_game", PUZZLE)
    costs["place_many, 51 placements"] = cost(player, "place_many", batch(*PLACEMENTS), 1, 0)
    costs["later reset (Sudoku)"] = cost(player, "reset", PUZZLE)
    player.play("place_many", batch(*PLACEMENTS[:50]), 2, 0)
    costs["replay, 25 placements"] = cost(player, "replay", batch(*PLACEMENTS[:25]), 2, 50)

    player = Player(SUDOKU, player.contract, other)
    costs["first start"] = cost(player, "start", board(PUZZLE))
    costs["set_board, 51 cells"] = cost(player, "set_board", board(PUZZLE, PLACEMENTS), 51, 1, 0)
    costs["later start"] = cost(player, "start", board(PUZZLE))
    player.play("place_many", batch(*PLACEMENTS[:26]), 2, 0)
    undone = board(PUZZLE, PLACEMENTS[:25])
    costs["set_board, undo to 25"] = cost(player, "set_board", undone, 25, 2, 26)

    # A move's cost depends only on its band and word, on whether its digit is already in its
    # cell, and on its zero arguments. These have none, and each is made twice.
    moves = [(1, 1, 7), (4, 4, 5), (5, 1, 1), (7, 7, 3)] * 2
    for function in ("submit_value", "place"):
        player.play("replay", b"", *player.guards)
        costs[f"{function}, worst"] = max(
            cost(player, function, *move, *(player.guards if function == "place" else ()))
            for move in moves
        )
    return costs


@pytest.fixture(scope="module")
def costs(compiled, accounts):
    return tiles_costs(compiled, accounts[1]) | sudoku_costs(compiled, accounts[1], accounts[2])


def test_the_chain_prices_calldata_by_pragues_floor(accounts):
    assert send_raw(accounts[1], accounts[2], b"\1" * 100).gas_used == 21_000 + 10 * 400


@pytest.mark.parametrize("operation", BUDGETS)
def test_gas_is_within_its_budget(costs, operation):
    gas, _ = costs[operation]
    assert gas <= BUDGETS[operation]


def test_gas_has_not_drifted_from_the_snapshot(costs):
    table = f"{'operation':<26}{'floor':>8}{'gas':>11}{'budget':>11}\n"
    for operation, budget in BUDGETS.items():
        gas, floor = costs[operation]
        table += f"{operation:<26}{f'{floor:,}' if floor else '':>8}{gas:>11,}{budget:>11,}\n"
    if os.environ.get("SHIFTORA_WRITE_GAS"):
        SNAPSHOT.write_text(table)
    assert table == SNAPSHOT.read_text(), "if the change is meant, run `make gas`"


@pytest.mark.parametrize("function", ["place_many", "replay"])
@pytest.mark.parametrize("count", [LONGEST_CHEAP_BATCH, LONGEST_CHEAP_BATCH + 1])
def test_the_tooling_turns_to_set_board_where_it_costs_less(sudoku_players, function, count):
    alice, bob, _ = sudoku_players
    for player in (alice, bob):
        player.play("start", board(PUZZLE))
    batched = alice.play(function, batch(*PLACEMENTS[:count]), 1, 0)
    whole = bob.play("set_board", board(PUZZLE, PLACEMENTS[:count]), count, 1, 0)
    assert (whole.gas_used < batched.gas_used) == (count > LONGEST_CHEAP_BATCH)
