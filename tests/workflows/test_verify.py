import json
import subprocess

import pytest

from tests.support.cli import shiftora
from tests.support.forging import forge
from tests.support.network import GWEI, OTHER, PUZZLE, WALLET, edit
from tests.support.programs import foundry
from tests.support.proxy import error, result

SLIDE = ("tiles", "slide", 7)


def test_every_write_sent_with_cast_is_matched(net, tmp_path):
    puzzle, guards = f"[{','.join(PUZZLE)}]", "uint64,uint32"
    for game, *call in (
        ("tiles", "reset()"),
        ("tiles", f"slide(uint8,{guards})", "7", "1", "0"),
        ("sudoku", "init_game(uint8[])", puzzle),
        ("sudoku", "submit_value(uint8,uint8,uint8)", "0", "1", "1"),
        ("sudoku", f"place(uint8,uint8,uint8,{guards})", "0", "3", "5", "1", "1"),
        ("sudoku", f"place_many(bytes,{guards})", "0x07020806", "1", "2"),
        ("sudoku", f"replay(bytes,{guards})", "0x0101", "1", "4"),
        ("sudoku", "reset(uint8[])", puzzle),
    ):
        command = [foundry("cast"), "send", net.address(game), *call, "--async"]
        command += ["--rpc-url", net.proxy.upstream, *net.signer]
        hash_ = subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
        run = net.run("verify", hash_, "--out", tmp_path / "record.json", "--timeout", 30)
        assert (run.status, run.json["verdict"]) == (0, "matched"), call
        assert shiftora("verify", tmp_path / "record.json").status == 0
    assert len(net.run("history", WALLET.address).json["events"]) == 8


def test_writes_that_share_a_block_are_each_judged_from_the_state_before_them(net):
    net.stop_mining()
    hashes = [
        net.call("tiles", "reset", gasPrice=9 * GWEI),
        net.call("tiles", "reset", account=OTHER),
        net.call("tiles", "slide", 7, 1, 0),
        net.call("tiles", "slide", 1, 1, 0),
        net.call("tiles", "slide", 8, 1, 1),
    ]
    net.mine()
    runs = [net.run("verify", hash_).json for hash_ in hashes]
    assert [(run["verdict"], run["board_changed"]) for run in runs] == [
        ("matched", True),
        ("matched", False),
        ("matched", True),
        ("reverted", None),
        ("matched", False),
    ]
    assert "tiles: stale state" in runs[3]["reason"]


def test_old_write_is_judged_from_logs_when_the_node_has_pruned_its_state(playing):
    hash_ = playing.call("tiles", "slide", 7, 1, 0)
    head = playing.rpc("eth_blockNumber")
    pruned = error("historical state is not available")
    playing.proxy.on("eth_call", lambda params, forward: forward() if params[1] == head else pruned)
    assert playing.run("verify", hash_).json["verdict"] == "matched"


def test_transaction_that_is_no_write_is_diverged_and_an_unknown_one_is_pending(net):
    transfer = net.run("verify", net.send(to=OTHER.address))
    assert (transfer.status, transfer.json["verdict"]) == (1, "diverged")
    garbage = net.run("verify", net.send(to=net.address("tiles"), data="0x12345678"))
    assert (garbage.status, garbage.json["verdict"]) == (1, "reverted")
    unknown = net.run("verify", "0x" + "ab" * 32)
    assert (unknown.status, unknown.json["verdict"]) == (3, "pending")
    assert net.run("verify", "0xabcd").status == 2


def test_record_says_what_offline_cannot_show_and_a_node_shows_it(playing):
    record = playing.write(*SLIDE).json["record"]
    playing.call("tiles", "reset")
    assert "cannot show that the block is canonical" in shiftora("verify", record).out
    online = playing.run("verify", record).json
    assert (online["verdict"], online["confirmations"], online["board_changed"]) == (
        "matched",
        2,
        True,
    )


def test_record_from_a_lookalike_contract_fails_against_the_node(playing):
    record = playing.write(*SLIDE).json["record"]
    playing.rpc("anvil_setCode", playing.address("tiles"), "0x00")
    run = playing.run("verify", record)
    assert (run.status, "is not ShiftoraTiles" in run.err) == (1, True)


def test_old_record_is_found_in_its_block_when_the_node_has_no_index(playing):
    record = playing.write(*SLIDE).json["record"]
    for method in ("eth_getTransactionReceipt", "eth_getTransactionByHash"):
        playing.proxy.on(method, lambda *_: result(None))
    assert playing.run("verify", record).json["verdict"] == "matched"


def test_node_from_the_environment_is_used_only_on_the_records_chain(playing, monkeypatch):
    record = playing.write(*SLIDE).json["record"]
    monkeypatch.setenv("SHIFTORA_RPC", playing.proxy.url)
    assert shiftora("verify", record, "--json").json["confirmations"] == 1
    playing.rpc("anvil_setChainId", 5)
    run = shiftora("verify", record, "--json")
    assert (run.status, run.json["confirmations"], playing.run("verify", record).status) == (
        0,
        None,
        1,
    )


def test_node_from_the_environment_that_does_not_answer_is_an_error(playing, monkeypatch):
    record = playing.write(*SLIDE).json["record"]
    monkeypatch.setenv("SHIFTORA_RPC", playing.proxy.url)
    playing.proxy.on("eth_chainId", lambda *_: error("temporarily unavailable"))
    run = shiftora("verify", record)
    assert (run.status, run.out, "did not answer" in run.err) == (3, "", True)


def test_neighbour_of_an_unknown_kind_costs_only_the_proof(playing):
    def block(params, forward):
        held = forward()["result"]
        odd = [{"type": "0x6a", "hash": "0x" + "1" * 64}] * params[1]
        return result(held | {"transactions": held["transactions"] + odd})

    playing.proxy.on("eth_getBlockByNumber", block)
    run = playing.write(*SLIDE)
    assert (run.status, run.json["inclusion"]) == (0, "not proven")


def test_node_without_block_receipts_still_gives_a_proof(playing):
    playing.proxy.on("eth_getBlockReceipts", lambda *_: error("method not found", -32601))
    assert playing.write(*SLIDE).json["inclusion"] == "proven"


def test_unknown_header_format_gives_the_verdict_without_inclusion(playing):
    playing.proxy.on(
        "eth_getBlockByNumber",
        lambda _, forward: result(forward()["result"] | {"extraData": "0x01"}),
    )
    run = playing.write(*SLIDE)
    assert (run.status, run.json["inclusion"]) == (0, "not proven")
    offline = shiftora("verify", run.json["record"])
    assert (offline.status, "inclusion not proven" in offline.out) == (3, True)
    assert playing.run("verify", run.json["record"]).json["verdict"] == "matched"


def test_unproven_record_with_a_forged_receipt_fails_against_the_node(playing, tmp_path):
    playing.write(*SLIDE, "--out", record := tmp_path / "record.json")
    edit(
        record, proofs=None, receipt=json.loads(record.read_text())["receipt"] | {"gasUsed": "0x1"}
    )
    run = playing.run("verify", record)
    assert (run.status, "another receipt" in run.err) == (1, True)


def test_record_whose_prediction_breaks_the_rules_is_refused(playing, tmp_path):
    playing.write(*SLIDE, "--out", record := tmp_path / "record.json")
    forge(record, plan__steps__0__move__after__board="213406758")
    run = shiftora("verify", record)
    assert (run.status, "does not follow from the action" in run.err) == (1, True)


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"address": OTHER.address}, "there is no code"),
        ({"runtime_hash": "0x" + "1" * 64}, "not the packaged Sudoku"),
        ({"block": 7}, "did not create"),
    ],
)
def test_wrong_manifest_is_diverged(net, changes, named):
    contracts = json.loads(net.manifest.read_text())["contracts"]
    edit(net.manifest, contracts=contracts | {"Sudoku": contracts["Sudoku"] | changes})
    run = net.run("verify", net.manifest)
    assert (run.status, run.json["verdict"], named in run.json["reason"]) == (1, "diverged", True)


def test_manifest_of_code_with_one_byte_changed_is_diverged(net):
    code = net.rpc("eth_getCode", net.address("sudoku"), "latest")
    net.rpc("anvil_setCode", net.address("sudoku"), code + "00")
    assert "is not Sudoku" in net.run("verify", net.manifest).json["faults"]["Sudoku"]
