"""What can happen to a transaction between its signature and its verdict."""

import signal
import threading
from functools import cache

import pytest
import vyper
from eth_abi import abi
from eth_utils import keccak

from shiftora.games.game import Action
from shiftora.rpc.node import Node
from shiftora.workflows.send.journal import open_journal
from tests.checks.games import TILES
from tests.support.cli import shiftora
from tests.support.forging import step_in
from tests.support.network import GWEI, OTHER, WALLET, network, until
from tests.support.proxy import HttpReply, error, result

SLIDE = ("tiles", "slide", 7)
SLIDE_DATA = TILES.calldata(Action("slide", (7, 1, 0)))

ACCOUNT = """
@external
def execute(target: address, data: Bytes[200]):
    ok: bool = raw_call(target, data, revert_on_failure=False)

@external
def twice(target: address, data: Bytes[200]):
    raw_call(target, data)
    raw_call(target, data)

@external
def forge(topic: bytes32, account: bytes32, data: Bytes[200]):
    raw_log([topic, account], data)
"""


@cache
def smart_account():
    return vyper.compile_code(ACCOUNT, output_formats=["bytecode_runtime"])["bytecode_runtime"]


def calldata(function, types, *args):
    return keccak(text=f"{function}({','.join(types)})")[:4] + abi.encode(types, args)


def once_sent(net, then):
    """Hold mining, and run `then()` as soon as the node has our transaction."""
    net.stop_mining()

    def send(_, forward):
        answer = forward()
        then()
        return answer

    net.proxy.on("eth_sendRawTransaction", send, times=1)


def replace_with(net, **fields):
    """Have the wallet mine another transaction with our nonce; the list gets its hash."""
    nonce, hashes = net.nonce(), []

    def replace():
        hashes.append(net.send(nonce=nonce, **fields))
        net.mine(5)

    once_sent(net, replace)
    return hashes


def test_sped_up_write_is_matched_under_its_new_hash_with_each_difference(playing):
    faster = {"gas": 77_000, "maxPriorityFeePerGas": 30 * GWEI}
    hashes = replace_with(playing, to=playing.address("tiles"), data=SLIDE_DATA, **faster)
    run = playing.write(*SLIDE)
    assert (run.status, run.json["verdict"], run.json["transaction_hash"]) == (
        0,
        "matched",
        *hashes,
    )
    assert run.json["replaces"] == "0x" + keccak(hexstr=playing.broadcasts[0]).hex()
    assert {each["field"]: each["actual"] for each in run.json["differences"]} == {
        "gas_limit": "77000",
        "max_fee_per_gas": str(50 * GWEI),
        "max_priority_fee_per_gas": str(30 * GWEI),
    }
    assert "gas_limit: " in shiftora("verify", run.json["record"]).out


def test_cancelled_write_is_replaced_and_its_record_says_so_offline(playing):
    hashes = replace_with(playing, to=WALLET.address)
    run = playing.write(*SLIDE)
    assert (run.status, run.json["verdict"], run.json["transaction_hash"]) == (
        1,
        "replaced",
        *hashes,
    )
    offline = shiftora("verify", run.json["record"], "--json")
    assert (offline.status, offline.json["verdict"]) == (1, "replaced")
    playing.call("tiles", "reset")
    playing.mine()
    online = playing.run("verify", run.json["record"]).json
    assert (online["verdict"], online["board_changed"]) == ("replaced", True)


def test_sped_up_write_that_runs_out_of_gas_is_reverted(playing):
    replace_with(playing, to=playing.address("tiles"), data=SLIDE_DATA, gas=23_000)
    run = playing.write(*SLIDE)
    assert (run.status, run.json["verdict"]) == (1, "reverted")


def test_authorization_that_takes_the_nonce_is_a_replacement(playing):
    nonce = playing.nonce()

    def delegate():
        playing.rpc("anvil_dropAllTransactions")
        delegation = {"chainId": 31337, "address": OTHER.address, "nonce": nonce}
        signed = WALLET.sign_authorization(delegation)
        playing.send(OTHER, to=OTHER.address, authorizationList=[signed])
        playing.mine()

    once_sent(playing, delegate)
    run = playing.write(*SLIDE)
    assert run.json["verdict"] == "replaced"
    assert "authorization" in run.json["reason"]


@pytest.mark.parametrize(
    "answer", [error("already known"), error("internal error"), HttpReply(0), HttpReply(504)]
)
def test_send_that_lands_without_saying_so_is_matched(playing, answer):
    def send(_, forward):
        forward()
        if isinstance(answer, HttpReply):
            raise answer
        return answer

    playing.proxy.on("eth_sendRawTransaction", send)
    assert playing.write(*SLIDE).json["verdict"] == "matched"
    assert len(set(playing.broadcasts)) == 1


def test_send_that_the_node_rejects_frees_the_wallet(playing):
    playing.proxy.on("eth_sendRawTransaction", lambda *_: error("transaction underpriced"), times=1)
    run = playing.write(*SLIDE)
    assert (run.status, run.json["verdict"]) == (1, None)
    assert "rejected the transaction: transaction underpriced" in run.err
    assert "Resuming" not in (again := playing.write(*SLIDE)).err
    assert again.json["verdict"] == "matched"


def test_send_that_lands_despite_a_rejection_is_found_by_the_rerun(playing):
    lagging = result(hex(playing.nonce()))
    playing.proxy.on("eth_getTransactionCount", lambda *_: lagging)
    playing.proxy.on("eth_sendRawTransaction", lambda _, go: (go(), error("underpriced"))[1])
    playing.proxy.on("eth_getTransactionByHash", lambda *_: result(None), times=1)
    hash_ = playing.write("tiles", "reset").json["transaction_hash"]
    until(lambda: playing.rpc("eth_getTransactionReceipt", hash_))
    playing.proxy.heal()
    again = playing.write("tiles", "reset").json
    assert (again["verdict"], again["transaction_hash"], len(playing.broadcasts)) == (
        "matched",
        hash_,
        1,
    )


@pytest.mark.parametrize(
    "words",
    [
        "transaction gas price below minimum: gas tip cap 1000000000, minimum needed 25000000000",
        "sender is not on the list",
        "交易被拒绝",
    ],
)
def test_refusal_in_any_words_is_told_as_one_and_a_rerun_signs_afresh(playing, words):
    nonce = playing.nonce()
    playing.proxy.on("eth_sendRawTransaction", lambda *_: error(words), times=1)
    run = playing.write(*SLIDE)
    assert (run.status, words in run.err, "--tip" in run.err) == (1, True, True)
    assert playing.write(*SLIDE, "--tip", 25).json["verdict"] == "matched"
    assert (len(set(playing.broadcasts)), playing.nonce()) == (2, nonce + 1)


def test_node_that_has_it_but_does_not_show_it_yet_has_not_refused(playing):
    playing.proxy.on("eth_sendRawTransaction", lambda *_: error("already known"))
    assert playing.write(*SLIDE, "--timeout", 0).json["verdict"] == "pending"


def test_interrupt_while_sending_is_pending(playing, monkeypatch):
    monkeypatch.setattr(
        "shiftora.workflows.send.runner.send", lambda *_, **__: signal.default_int_handler(2, None)
    )
    run = playing.write(*SLIDE)
    assert (run.status, run.json["verdict"], len(run.json["transaction_hash"])) == (
        3,
        "pending",
        66,
    )


def unseen_reset(net):
    """A reset that is mined, though its command ended without learning that."""
    net.proxy.on("eth_getTransactionReceipt", lambda *_: result(None))
    hash_ = net.write("tiles", "reset", "--timeout", 0).json["transaction_hash"]
    net.proxy.heal()
    return hash_


def test_rerun_resumes_though_the_first_block_cannot_be_read(playing):
    hash_ = unseen_reset(playing)
    playing.proxy.on("eth_getBlockByNumber", lambda p, go: error("oops") if p[0] == "0x0" else go())
    assert playing.write("tiles", "reset").json["transaction_hash"] == hash_


def test_same_command_on_another_deployment_is_a_new_write(playing):
    hash_ = unseen_reset(playing)
    playing.manifest.unlink()
    playing.deploy()
    run = playing.write("tiles", "reset").json
    assert (run["transaction_hash"] != hash_, run["actual_events"][0]["fields"]["round"]) == (
        True,
        1,
    )


def test_entry_from_a_restarted_development_chain_is_not_resumed(playing, tmp_path):
    hash_ = unseen_reset(playing)
    (tmp_path / "again").mkdir()
    with network(tmp_path / "again", "--timestamp", "1700000000") as restarted:
        restarted.deploy()
        run = restarted.write("tiles", "reset")
    assert (run.status, hash_ in run.err) == (0, False)


def test_write_that_was_cancelled_beyond_the_nodes_memory_is_replaced(tmp_path):
    with network(tmp_path, "--prune-history", "4") as pruned:
        pruned.deploy()
        pruned.stop_mining()
        pruned.write("tiles", "reset", "--timeout", 0)
        pruned.send(to=WALLET.address, nonce=2, maxPriorityFeePerGas=30 * GWEI)
        pruned.mine(20)
        run = pruned.write("tiles", "reset")
    assert (run.status, run.json["verdict"], run.json["record"]) == (1, "replaced", None)


def test_record_that_cannot_be_saved_does_not_hide_the_verdict(playing, tmp_path):
    before_sending(playing, (tmp_path / "record.json").mkdir)
    run = playing.write(*SLIDE, "--out", "record.json")
    assert (run.status, "Nothing was saved at record.json" in run.err) == (0, True)
    assert shiftora("verify", run.json["record"]).status == 0


@pytest.mark.parametrize("arrives", [True, False])
def test_rerun_after_a_real_kill_resumes_with_the_same_bytes(playing, home, arrives):
    nonce, killed, on_disk = playing.nonce(), threading.Event(), []

    def send(_, forward):
        on_disk.extend(path.read_text() for path in home.glob("journal/*.json"))
        if arrives:
            forward()
        killed.wait(60)
        raise HttpReply(0)

    playing.proxy.on("eth_sendRawTransaction", send, times=1)
    with playing.spawn("tiles", "reset", "--yes") as process:
        until(lambda: on_disk and playing.nonce() == nonce + arrives)
        process.kill()
    killed.set()
    assert playing.broadcasts[0] in on_disk[0]

    run = playing.write("tiles", "reset")
    assert run.json["verdict"] == "matched"
    assert run.json["transaction_hash"] in on_disk[0]
    assert (len(set(playing.broadcasts)), playing.nonce()) == (1, nonce + 1)


def test_two_submits_racing_from_one_wallet_send_one_transaction(playing):
    nonce = playing.nonce()
    reviews = [playing.review(*SLIDE, name="a"), playing.review("sudoku", "start", playing.puzzle)]
    racers = [playing.spawn("submit", review, "--yes") for review in reviews]
    said = "".join(racer.communicate()[1] for racer in racers)
    assert sorted(racer.returncode for racer in racers) == [0, 1]
    assert f"nonce is {nonce + 1}, not the reviewed {nonce}" in said
    assert len(playing.broadcasts) == 1


def test_wait_for_another_process_with_the_wallet_is_bounded(playing, home):
    with open_journal(home, Node.at(playing.proxy.url), 31337, WALLET.address, timeout=0):
        run = playing.write(*SLIDE, "--timeout", 0)
    assert (run.status, "another Shiftora process" in run.err, playing.broadcasts) == (3, True, [])


def zero_block_hash(_, forward):
    receipt = forward()["result"]
    return result(receipt and receipt | {"blockHash": "0x" + "0" * 64})


@pytest.mark.parametrize(
    "fault",
    [
        lambda *_: result(None),
        lambda *_: error("transaction indexing is in progress"),
        lambda *_: error("header not found"),
        zero_block_hash,
    ],
)
def test_late_receipt_is_pending_and_then_matched(playing, fault):
    playing.proxy.on("eth_getTransactionReceipt", fault)
    first = playing.write(*SLIDE, "--timeout", 0)
    assert (first.status, first.json["verdict"]) == (3, "pending")
    playing.proxy.on("eth_getTransactionReceipt", fault, times=7)
    second = playing.write(*SLIDE)
    assert (second.status, second.json["transaction_hash"]) == (0, first.json["transaction_hash"])


def test_nonce_that_runs_ahead_of_its_block_is_not_taken_for_a_replacement(playing):
    head = playing.rpc("eth_blockNumber")

    def nonce(params, forward):
        return forward(params[0], "pending") if params[1] == head else forward()

    once_sent(playing, lambda: playing.proxy.on("eth_getTransactionCount", nonce))
    assert playing.write(*SLIDE, "--timeout", 0).json["verdict"] == "pending"


def test_dropped_transaction_is_sent_again_byte_for_byte(playing):
    def drop():
        playing.rpc("anvil_dropAllTransactions")
        playing.rpc("evm_setAutomine", True)

    once_sent(playing, drop)
    assert playing.write(*SLIDE).json["verdict"] == "matched"
    assert len(playing.broadcasts) > 1 == len(set(playing.broadcasts))


def test_other_write_waits_for_a_pending_one_and_then_keeps_its_record(playing, home):
    playing.stop_mining()
    earlier = playing.write(*SLIDE, "--timeout", 0).json["transaction_hash"]
    blocked = playing.write("tiles", "reset")
    assert (blocked.status, blocked.json["transaction_hash"]) == (3, earlier)
    playing.mine()
    playing.rpc("evm_setAutomine", True)
    run = playing.write("tiles", "slide", 8)
    assert f"{earlier}, came out matched" in run.err
    assert (run.status, (home / "records" / f"{earlier}.json").exists()) == (0, True)


def test_other_write_takes_the_nonce_of_a_dropped_one_without_sending_it(playing):
    nonce = playing.nonce()
    playing.stop_mining()
    playing.write(*SLIDE, "--timeout", 0)
    playing.rpc("anvil_dropAllTransactions")
    playing.rpc("evm_setAutomine", True)
    playing.proxy.requests.clear()
    assert playing.write("tiles", "slide", 1).json["verdict"] == "matched"
    assert (len(playing.broadcasts), playing.nonce()) == (1, nonce + 1)


def reorg_once_seen(net, keep):
    """Rebuild the last two blocks after the client saw its receipt; `keep` moves the write."""

    def block(params, forward):
        answer = forward()
        if params[1] and not done:
            done.append(True)
            net.mine()
            net.rpc("anvil_reorg", 2, [[net.broadcasts[0], 1]] if keep else [])
            net.mine(3)
        return answer

    done = []
    net.proxy.on("eth_getBlockByNumber", block)


def test_write_that_a_reorg_removes_is_reorged_and_a_rerun_sends_it_again(playing):
    reorg_once_seen(playing, keep=False)
    run = playing.write(*SLIDE, "--confirmations", 3)
    assert (run.status, run.json["verdict"]) == (1, "reorged")
    assert playing.write(*SLIDE).json["transaction_hash"] == run.json["transaction_hash"]


def test_write_that_a_reorg_moves_is_matched_in_its_new_block(playing):
    first_block = int(playing.rpc("eth_blockNumber"), 16) + 1
    reorg_once_seen(playing, keep=True)
    run = playing.write(*SLIDE, "--confirmations", 3)
    assert (run.json["verdict"], run.json["block"]) == ("matched", first_block + 1)


def test_too_few_confirmations_are_pending(playing):
    run = playing.write(*SLIDE, "--confirmations", 3, "--timeout", 1)
    assert (run.status, run.json["reason"]) == (3, "it has 1 of 3 confirmations")


def test_record_of_a_block_that_left_the_chain_passes_offline_and_is_reorged_online(playing):
    record = playing.write(*SLIDE).json["record"]
    playing.mine()
    playing.rpc("anvil_reorg", 2, [])
    assert shiftora("verify", record, "--json").json["verdict"] == "matched"
    run = playing.run("verify", record)
    assert (run.status, run.json["verdict"]) == (1, "reorged")


def before_sending(net, act):
    net.proxy.on("eth_sendRawTransaction", lambda _, forward: (act(), forward())[1], times=1)


def test_success_with_no_event_is_diverged(playing):
    before_sending(playing, lambda: playing.rpc("anvil_setCode", playing.address("tiles"), "0x00"))
    run = playing.write(*SLIDE)
    assert (run.status, run.json["verdict"], run.json["actual_events"]) == (1, "diverged", [])


def test_same_event_from_another_contract_is_diverged(playing):
    review = playing.review(*SLIDE)
    event = step_in(review)["events"][0]
    forged = [bytes.fromhex(text[2:]) for text in (*event["topics"], event["data"])]
    playing.rpc("anvil_setCode", OTHER.address, smart_account())
    # The data names the contract and the call, so that it passes for a wrapped form of ours.
    padding = bytes.fromhex(playing.address("tiles")[2:]) + SLIDE_DATA
    data = calldata("forge", ["bytes32", "bytes32", "bytes"], *forged) + padding
    hashes = replace_with(playing, to=OTHER.address, data=data)
    run = playing.write("submit", review)
    assert playing.rpc("eth_getTransactionReceipt", *hashes)["logs"][0]["data"] == event["data"]
    assert (run.status, run.json["verdict"]) == (1, "diverged")


def test_reset_that_raced_another_is_diverged(playing):
    playing.stop_mining()
    playing.call("tiles", "reset")
    once_sent(playing, playing.mine)
    run = playing.write("tiles", "reset")
    assert "unmined" in run.err
    assert (run.status, run.json["verdict"], run.json["board_changed"]) == (1, "diverged", False)
    rounds = run.json["predicted_event"], run.json["actual_events"][0]
    assert [event["fields"]["round"] for event in rounds] == [2, 3]


@pytest.fixture
def delegated(playing):
    """The wallet runs the smart account's code, by EIP-7702."""
    code = "0x" + "5a" * 20
    playing.rpc("anvil_setCode", code, smart_account())
    signed = WALLET.sign_authorization(
        {"chainId": 31337, "address": code, "nonce": playing.nonce()}
    )
    playing.send(OTHER, to=OTHER.address, authorizationList=[signed])
    return playing


def wrapped(net, function, data):
    return calldata(function, ["address", "bytes"], net.address("tiles"), data)


def test_write_that_a_smart_account_wraps_is_judged_by_its_event(delegated):
    replace_with(delegated, to=WALLET.address, data=wrapped(delegated, "execute", SLIDE_DATA))
    run = delegated.write(*SLIDE)
    assert run.json["verdict"] == "matched"
    assert {"to", "calldata"} < {each["field"] for each in run.json["differences"]}


def test_relayed_write_is_verified_for_the_indexed_account(delegated):
    data = wrapped(delegated, "execute", SLIDE_DATA)
    run = delegated.run("verify", delegated.send(OTHER, to=WALLET.address, data=data))
    assert run.json["verdict"] == "matched"
    assert run.json["predicted_event"]["topics"][1].endswith(WALLET.address[2:].lower())


def test_inner_revert_is_not_a_success(delegated):
    data = wrapped(delegated, "execute", TILES.calldata(Action("slide", (0, 1, 0))))
    hash_ = delegated.send(OTHER, to=WALLET.address, data=data)
    assert delegated.rpc("eth_getTransactionReceipt", hash_)["status"] == "0x1"
    run = delegated.run("verify", hash_)
    assert (run.status, run.json["verdict"]) == (1, "diverged")


def test_second_write_for_the_account_is_judged_too(delegated):
    data = wrapped(delegated, "twice", TILES.calldata(Action("reset")))
    run = delegated.run("verify", delegated.send(OTHER, to=WALLET.address, data=data))
    assert (run.json["verdict"], len(run.json["actual_events"])) == ("matched", 2)
    assert [write["verdict"] for write in run.json["writes"]] == ["matched"] * 2
