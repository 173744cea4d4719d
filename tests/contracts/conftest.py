"""Fixtures of the Ape suite. `accounts`, `chain` and `project` are Ape's own."""

import os
import shutil

import ape
import pytest
from ape.api import ReceiptAPI

from tests.checks.games import SUDOKU, TILES
from tests.contracts.chain import Player, compile_afresh
from tests.support.programs import foundry


def pytest_configure(config):
    """Put anvil where ape-foundry looks for it, before Ape connects."""
    if "foundry" in (config.getoption("network", None) or ""):
        try:
            os.environ["PATH"] = f"{foundry('anvil').parent}{os.pathsep}{os.environ['PATH']}"
        except pytest.skip.Exception as skipped:
            pytest.exit(f"skipped on anvil: {skipped}", returncode=0)


@pytest.fixture(autouse=True, scope="session")
def _no_debug_logs():
    """Ape runs every transaction again to look for `print` calls, and the contracts have none."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ReceiptAPI, "show_debug_logs", lambda _: None)
        yield


@pytest.fixture(scope="session")
def compiled(project, tmp_path_factory):
    """Compiled in a copy, so that runs side by side do not write to one .build folder."""
    copy = tmp_path_factory.mktemp("project")
    shutil.copytree(project.contracts_folder, copy / "contracts")
    shutil.copy(project.path / "ape-config.yaml", copy)
    return compile_afresh(ape.Project(copy))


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
