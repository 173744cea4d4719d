"""`shiftora chain` in a process of its own, and the commands that find it by themselves."""

import subprocess
import sys

import pytest
from web3 import Web3

import shiftora as library
from shiftora.builds.registry import current_build
from shiftora.workflows.connect import port_file
from shiftora.workflows.local_chain import serving
from tests.support.cli import shiftora
from tests.support.network import PUZZLE


def test_commands_use_a_running_chain_with_nothing_set_and_forget_it_when_it_stops():
    command = [sys.executable, "-m", "shiftora", "chain", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline().startswith("Serving http://127.0.0.1:")
            assert shiftora("tiles", "reset", "--yes", "--json").json["verdict"] == "matched"
            assert shiftora("tiles", "show", "--json").json["round"] == 1
            assert shiftora("tiles", "show", "--account", "dev1", "--json").json["round"] == 0
            assert shiftora("tiles", "show", "--account", "0x" + "1" * 40).status == 0
            assert shiftora("tiles", "show", "--account", f" 0x{'1' * 40} ").status == 0
        finally:
            process.terminate()
    assert (process.returncode, port_file().exists()) == (0, False)
    run = shiftora("tiles", "show")
    assert (run.status, "start `shiftora chain`" in run.err) == (2, True)


@pytest.fixture
def local():
    with serving(0) as (port, deployment):
        yield Web3(Web3.HTTPProvider(f"http://127.0.0.1:{port}")), deployment.manifest


def test_saved_review_is_submitted_by_its_development_account(local):
    assert shiftora("tiles", "reset", "--sender", "dev3", "--out", "review.json").status == 0
    assert shiftora("submit", "review.json", "--yes").status == 0
    assert len(shiftora("history", "dev3", "--json").json["events"]) == 1


def test_preview_and_deploy_use_the_running_chain(local):
    preview = shiftora("preview", "--out", "preview.json", "--json").json
    manifest = shiftora("deploy", "preview.json", "--authorize", preview["digest"], "--json").json
    assert manifest["contracts"]["Sudoku"]["block"] == 4
    assert shiftora("verify", "deployments/1337.json").status == 0


def test_library_predicts_and_asserts_on_web3_receipts(local):
    w3, manifest = local
    me, other = w3.eth.accounts[:2]
    sudoku = w3.eth.contract(manifest.contracts["Sudoku"].address, abi=current_build("Sudoku").abi)

    def send(function, *args, sender=me):
        hash_ = sudoku.functions[function](*args).transact({"from": sender})
        return w3.eth.get_transaction_receipt(hash_)

    givens = list(map(int, PUZZLE))
    expected = library.predict(sudoku, me, "init_game", givens)
    library.assert_receipt(send("init_game", givens), expected)
    with pytest.raises(AssertionError, match="no event for this account"):
        library.assert_receipt(send("init_game", givens, sender=other), expected)

    expected = library.predict(sudoku, me, "submit_value", 0, 1, 1)
    with pytest.raises(
        AssertionError, match=r"(?s)predicted: Placed.*col=1.*actual: +Placed.*col=3"
    ):
        library.assert_receipt(send("submit_value", 0, 3, 5), expected)
    with pytest.raises(library.Refusal, match="sudoku: fixed cell"):
        library.predict(sudoku, me, "submit_value", 0, 0, 1)
    assert library.predict(sudoku, me.lower(), "replay", bytearray(), 1, 1).moves == 2
    with pytest.raises(library.BadInput, match="not a receipt"):
        library.assert_receipt(bytes(32), expected)
    with pytest.raises(library.BadInput, match="do not fit"):
        library.predict(sudoku, me, "place", 0, 1, 1)
