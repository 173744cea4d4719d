"""Fixtures of the Ape suite. `accounts`, `chain` and `project` are Ape's own."""

import os

import pytest

from checks.games import SUDOKU, TILES
from tests.contracts.chain import Player, compile_afresh
from tests.support.programs import foundry


def pytest_configure(config):
    """Put anvil where ape-foundry looks for it, before Ape connects."""
    if "foundry" in (config.getoption("network", None) or ""):
        try:
            os.environ["PATH"] = f"{foundry('anvil').parent}{os.pathsep}{os.environ['PATH']}"
        except pytest.skip.Exception as skipped:
            pytest.exit(f"skipped on anvil: {skipped}", returncode=0)


@pytest.fixture(scope="session")
def compiled(project):
    return compile_afresh(project)


@pytest.fixture(scope="session")
def tiles(compiled, accounts):
    return compiled["ShiftoraTiles"].deploy(sender=accounts[0])


@pytest.fixture(scope="session")
def sudoku(compiled, accounts):
    return compiled["Sudoku"].deploy(sender=accounts[0])


@pytest.fixture
def tiles_players(tiles, accounts):
    return [Player(TILES, tiles, accounts[number]) for number in (1, 2, 3)]


@pytest.fixture
def sudoku_players(sudoku, accounts):
    return [Player(SUDOKU, sudoku, accounts[number]) for number in (1, 2, 3)]
