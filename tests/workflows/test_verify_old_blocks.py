"""Verifying against a node that has lost some of what a check needs."""

import json
from pathlib import Path

import pytest

from shiftora.errors import Refused
from shiftora.evidence.facts import Log
from shiftora.games.chain.earlier import ChainBefore
from shiftora.games.chain.moves import action_logged
from shiftora.games.registry import current_game
from shiftora.workflows.check.blocks import PrunedHistory
from shiftora.workflows.connect import connect
from tests.support.forging import failing, forge
from tests.support.network import GWEI, OTHER, WALLET
from tests.support.proxy import HttpReply, error, result

TILES = current_game("tiles")
GONE = error("historical state is not available")


def without_old_state(net):
    head = net.rpc("eth_blockNumber")
    net.proxy.on("eth_call", lambda params, forward: forward() if params[1] == head else GONE)


def test_state_that_neither_calls_nor_logs_give_is_not_checked(playing):
    record = playing.write("tiles", "slide", 7).json["record"]
    without_old_state(playing)
    playing.proxy.on("eth_getLogs", lambda *_: error("method disabled"))
    assert failing(playing.run("verify", record)) == {"before": "not checked"}


def test_reset_is_not_blamed_for_a_round_that_the_node_has_dropped(playing):
    again = playing.call("tiles", "reset")
    without_old_state(playing)
    playing.proxy.on("eth_getLogs", lambda *_: result([]))
    run = playing.run("verify", again)
    assert (run.json["verdict"], "keeps more history" in run.err) == (None, True)


def test_manifests_logs_do_not_stand_in_for_another_contracts_state(playing):
    deployment = connect(playing.proxy.url, playing.manifest)
    with pytest.raises(PrunedHistory, match="the state before block 3"):
        ChainBefore(deployment.node, 3, 0, deployment.contracts).state(
            TILES, OTHER.address, WALLET.address
        )


@pytest.mark.parametrize("answer", [error("pruned", 4444), result(None)], ids=["4444", "null"])
def test_write_that_shares_a_block_needs_the_receipts_before_it(playing, answer):
    playing.stop_mining()
    hashes = [playing.call("tiles", "slide", (1, 4)[move], 1, move) for move in range(2)]
    playing.mine()
    playing.run("verify", hashes[1], "--out", "record.json")
    for method in ("eth_getTransactionReceipt", "eth_getBlockReceipts"):
        playing.proxy.on(method, lambda *_: answer)
    run = playing.run("verify", "record.json")
    assert failing(run) == {"before": "not checked"}
    assert "the receipts of block 4" in run.json["check_reasons"]["before"]


def test_unproven_record_is_found_in_its_block_when_the_node_has_no_index(playing):
    record = forge(Path(playing.write("tiles", "slide", 7).json["record"]), proofs=None)
    playing.proxy.on("eth_getTransactionReceipt", lambda *_: result(None))
    assert failing(playing.run("verify", record)) == {"inclusion": "not checked"}


def test_node_behind_the_record_whose_nonce_is_spent_is_on_another_chain(playing):
    snapshot = playing.rpc("evm_snapshot")
    playing.mine(5)
    record = Path(playing.write("tiles", "slide", 7).json["record"])
    playing.rpc("evm_revert", snapshot)
    playing.send(to=OTHER.address)
    when = json.loads(record.read_text())["header"]["timestamp"]
    playing.proxy.on(
        "eth_getBlockByNumber", lambda _, forward: result(forward()["result"] | {"timestamp": when})
    )
    assert playing.run("verify", record).json["verdict"] == "reorged"


def test_hash_whose_nonce_a_cancel_takes_meanwhile_is_replaced(playing):
    playing.stop_mining()
    nonce, hash_ = playing.nonce(), playing.call("tiles", "slide", 7, 1, 0)

    def cancelled_once_seen(_params, forward):
        seen = forward()
        playing.send(to=WALLET.address, nonce=nonce, gasPrice=99 * GWEI)
        playing.mine()
        return seen

    playing.proxy.on("eth_getTransactionByHash", cancelled_once_seen, times=1)
    assert playing.run("verify", hash_, "--timeout", 20).json["verdict"] == "replaced"


def test_key_that_is_revoked_meanwhile_is_not_taken_for_pruning(playing):
    answers = [result(None)]

    def receipt(*_):
        if not answers:
            raise HttpReply(401, "unknown project key")
        return answers.pop()

    playing.proxy.on("eth_getTransactionReceipt", receipt)
    assert "check the key" in playing.run("verify", "0x" + "1" * 64).err


def test_log_that_is_no_event_of_the_game_gives_no_action():
    with pytest.raises(Refused, match="has no such event"):
        action_logged(TILES, Log(OTHER.address, (b"1" * 32,), b""))


def test_state_rebuilt_from_logs_still_exposes_a_false_board(playing):
    record = Path(playing.write("tiles", "reset").json["record"])
    without_old_state(playing)
    run = playing.run("verify", forge(record, plan__steps__0__move__before__board="123456780"))
    assert (run.status, failing(run)) == (1, {"rules": "failed", "before": "failed"})
