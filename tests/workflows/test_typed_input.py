"""Paths and addresses as people type and paste them, with no shell to tidy them."""

import pytest

from shiftora.files import home
from tests.support.cli import shiftora
from tests.support.network import PUZZLE, WALLET


@pytest.fixture
def user(tmp_path, monkeypatch):
    """The user's home folder. No test may leave a folder named `~` instead."""
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    (tmp_path / "user").mkdir()
    yield tmp_path / "user"
    assert not (tmp_path / "~").exists()


def test_tilde_is_the_home_folder_in_flags_and_variables(net, user, monkeypatch):
    for name, path in {"m": net.manifest, "k": net.signer[1], "p": net.signer[3]}.items():
        path.rename(user / name)
    monkeypatch.setenv("SHIFTORA_DEPLOYMENT", "~/m")
    monkeypatch.setenv("SHIFTORA_HOME", "~/kept")
    run = net.run("tiles", "reset", "--keystore=~/k", "--password-file=~/p", "--out=~/r", "--yes")
    assert run.status == 0, run.err
    assert (user / "r").is_file()
    assert home() == user / "kept"


def test_tilde_is_the_home_folder_for_saved_games(user):
    (user / "puzzle").write_text(PUZZLE)
    run = shiftora("sudoku", "practice", "~/puzzle", "--data=~/games", stdin="quit\n")
    assert run.status == 0, run.err
    assert list((user / "games").iterdir())


def test_address_pasted_with_spaces_is_understood(playing):
    pasted = f"\N{NO-BREAK SPACE}{WALLET.address} \r\n"
    assert len(playing.run("history", pasted).json["events"]) == 1
    assert playing.run("tiles", "show", "--sender", pasted).json["account"] == WALLET.address
