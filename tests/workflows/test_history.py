"""Reading a wallet's events from nodes that cap, throttle, prune and lose logs."""

import json

import pytest

from shiftora.rpc import logs as scans
from tests.support.forging import batch, batcher, forged_init_code, manifest_for, write
from tests.support.network import OTHER, PUZZLE, WALLET
from tests.support.proxy import HttpReply, error, result

HISTORY = ("history", WALLET.address)


@pytest.fixture
def played(playing):
    """Nine events, spread over some 160 blocks."""
    for move in range(8):
        playing.mine(19)
        playing.call("tiles", "slide", (1, 4)[move % 2], 1, move)
    return playing


def span(params):
    return int(params[0]["toBlock"], 16) - int(params[0]["fromBlock"], 16) + 1


@pytest.mark.parametrize(
    "refusal",
    [
        error("eth_getLogs is limited to a 5 range", -32614),
        error("query returned more than 10000 results", -32005),
        HttpReply(400, json.dumps({"id": 0, **error("up to a 5 block range", -32600)})),
        error("block range is out of range"),
        HttpReply(413, "<html>Too large</html>"),
        HttpReply(504, "<html>Gateway time-out</html>"),
    ],
)
def test_history_shrinks_its_ranges_to_the_nodes_cap(played, refusal):
    def logs(params, forward):
        if span(params) <= 5:
            return forward()
        if isinstance(refusal, HttpReply):
            raise refusal
        return refusal

    played.proxy.on("eth_getLogs", logs)
    run = played.run(*HISTORY)
    assert (run.status, len(run.json["events"])) == (0, 9)
    assert played.proxy.params("eth_getLogs")[0][0]["toBlock"] == hex(run.json["block"])
    asked = list(map(json.dumps, played.proxy.params("eth_getLogs")))
    assert len(set(asked)) == len(asked)


def test_history_grows_its_ranges_again(played):
    played.proxy.on("eth_getLogs", lambda *_: error("range too wide"), times=3)
    assert played.run(*HISTORY).json["consistent"]
    spans = list(map(span, played.proxy.params("eth_getLogs")))
    assert spans[3] == 2
    assert max(spans[3:]) >= 32


def test_history_ends_when_even_one_block_is_refused(played):
    played.proxy.on("eth_getLogs", lambda *_: error("method disabled"))
    run = played.run(*HISTORY)
    assert (run.status, run.json["error"]) == (1, "the node refused eth_getLogs: method disabled")


def with_logs(net, change, times=float("inf")):
    net.proxy.on("eth_getLogs", lambda _, forward: result(change(forward()["result"])), times)


@pytest.mark.parametrize(
    ("change", "times"),
    [(lambda logs: logs[:2], 99), (lambda _: [], 2), (lambda logs: logs[::-1] * 2, 99)],
    ids=["cut short", "lagging", "reordered and repeated"],
)
def test_history_recovers_logs_that_an_answer_lacked(played, change, times):
    with_logs(played, change, times)
    run = played.run(*HISTORY)
    assert (run.status, [event["moves"] for event in run.json["events"]]) == (0, [*range(9)])


@pytest.mark.parametrize(
    ("lost", "named"),
    [
        (0, "the node serves none of this wallet's tiles events before block"),
        (3, "gap in tiles after round 1, move 2"),
        (8, "gap in tiles: the events end at round 1, move 7"),
    ],
)
def test_history_names_the_first_event_that_never_comes(played, lost, named):
    hash_ = played.run(*HISTORY).json["events"][lost]["transaction_hash"]
    with_logs(played, lambda logs: [log for log in logs if log["transactionHash"] != hash_])
    run = played.run(*HISTORY)
    assert (run.status, run.json["consistent"], len(run.json["events"])) == (1, False, lost)
    assert run.json["problem"].startswith(named)


def test_history_names_an_event_that_the_rules_do_not_give(played):
    with_logs(played, lambda logs: [log | {"data": log["data"][:-1] + "1"} for log in logs])
    assert (
        played.run(*HISTORY).json["problem"].startswith("divergence in tiles after round 1, move 0")
    )


@pytest.mark.parametrize(
    ("index", "change", "named"),
    [
        (0, lambda log: {"data": f"0x{2:064x}" + log["data"][66:]}, "tiles events before block"),
        (1, lambda log: {"data": log["data"][:129] + "0" + log["data"][130:]}, "not adjacent"),
        (1, lambda log: {"topics": log["topics"][::-1]}, "the event is unknown"),
    ],
    ids=["a round is skipped", "an illegal move", "an unknown event"],
)
def test_history_says_what_is_wrong_with_an_event(played, index, change, named):
    hash_ = played.run(*HISTORY).json["events"][index]["transaction_hash"]
    with_logs(
        played, lambda logs: [x | change(x) if x["transactionHash"] == hash_ else x for x in logs]
    )
    assert named in played.run(*HISTORY).json["problem"]


def capped(net, blocks):
    net.proxy.on("eth_getLogs", lambda p, forward: error("wide") if span(p) > blocks else forward())


def queries(net):
    return [params[0] for params in net.proxy.params("eth_getLogs")]


def head(net):
    return int(net.rpc("eth_blockNumber"), 16)


def start_sudoku(net):
    net.call("sudoku", "reset", list(map(int, PUZZLE)))
    net.call("sudoku", "submit_value", 0, 1, 1)


def without_state_before(net, block):
    def call(params, forward):
        return error("missing trie node") if int(params[1], 16) < block else forward()

    net.proxy.on("eth_call", call)


# No further than needed


def test_undo_reads_only_the_current_round(net):
    start_sudoku(net)
    net.mine(1000)
    start_sudoku(net)
    capped(net, 10)
    undone = net.write("sudoku", "undo").json
    assert (undone["verdict"], undone["action"]) == ("matched", "undo 1 at row 1, column 2")
    assert len(queries(net)) == 1
    net.proxy.heal()
    assert net.run(*HISTORY).json["events"][-1]["title"] == undone["action"]


def test_scan_ends_soon_where_a_node_hides_the_start_of_the_round(net):
    net.mine(2000)
    start_sudoku(net)

    def logs(params, forward):
        return error("wide") if span(params) > 10 else result(forward()["result"][1:])

    net.proxy.on("eth_getLogs", logs)
    run = net.write("sudoku", "undo")
    assert (run.status, net.broadcasts) == (1, [])
    assert "use a node that keeps more history" in run.err
    assert len(queries(net)) < 50


def test_history_asks_for_both_games_at_once_and_stops_at_the_first_event(net):
    net.mine(500)
    first = head(net) + 1
    net.call("tiles", "reset")
    net.mine(30)
    start_sudoku(net)
    capped(net, 20)
    assert len(net.run(*HISTORY).json["events"]) == 3
    served = [query for query in queries(net) if span([query]) <= 20]
    assert {len(query["address"]) for query in served} == {2}
    assert int(served[-1]["fromBlock"], 16) > first - 20


def test_history_of_a_wallet_that_never_played_asks_for_no_logs(playing):
    run = playing.run("history", OTHER.address)
    assert (run.status, run.json["events"], queries(playing)) == (0, [], [])


def test_throttled_scan_waits_as_told_and_keeps_its_range(played, monkeypatch):
    waits, turns = [], iter([False, True] * 99)
    monkeypatch.setattr(scans.time, "sleep", waits.append)

    def logs(params, forward):
        if span(params) > 40:
            return error("wide")
        if next(turns):
            raise HttpReply(429, Retry_After="7")
        return forward()

    played.proxy.on("eth_getLogs", logs)
    assert len(played.run(*HISTORY).json["events"]) == 9
    assert 7 in waits
    assert min(span([query]) for query in queries(played)[:-2]) >= 40


# Old logs that are gone


@pytest.mark.parametrize("answer", [error("pruned history unavailable", 4444), result([])])
def test_pruned_logs_are_said_once_and_the_current_round_still_plays(net, answer):
    start_sudoku(net)
    net.mine(100)
    kept = head(net)
    start_sudoku(net)

    def logs(params, forward):
        if int(params[0]["fromBlock"], 16) >= kept:
            return forward()
        if "error" in answer:
            return answer
        return result([x for x in forward()["result"] if int(x["blockNumber"], 16) >= kept])

    net.proxy.on("eth_getLogs", logs)
    run = net.run(*HISTORY)
    assert (run.status, run.json["consistent"]) == (1, False)
    assert run.json["problem"].endswith(f"more history, or pass --from-block {kept + 1}")
    assert "gap" not in run.json["problem"]
    assert len(net.run(*HISTORY, "--from-block", kept + 1).json["events"]) == 2
    assert net.write("sudoku", "undo").json["verdict"] == "matched"


def test_from_block_starts_from_the_state_before_it(played):
    first = played.run(*HISTORY).json["events"][5]["block"]
    played.proxy.requests.clear()
    run = played.run(*HISTORY, "--from-block", first)
    assert (run.status, [event["moves"] for event in run.json["events"]]) == (0, [5, 6, 7, 8])
    assert run.json["not_checked"] == [f"tiles events before block {first}"]
    assert min(int(query["fromBlock"], 16) for query in queries(played)) == first


def test_from_block_without_that_state_starts_at_the_next_round(net):
    start_sudoku(net)
    first = head(net)
    without_state_before(net, first)
    run = net.run(*HISTORY, "--from-block", first)
    assert (run.json["events"], "sudoku" in run.json) == ([], False)
    assert run.json["not_checked"][0].startswith("any sudoku events at all")

    start_sudoku(net)
    run = net.run(*HISTORY, "--from-block", first)
    assert [(event["round"], event["moves"]) for event in run.json["events"]] == [(2, 0), (2, 1)]
    assert run.json["not_checked"][0].startswith("any sudoku events before round 2")
    assert run.json["sudoku"] == {"position": 1, "placements": 1}


def test_from_block_past_the_head_is_refused(playing):
    run = playing.run(*HISTORY, "--from-block", 999)
    assert run.status == 2
    assert "past the node's latest block" in run.err


# Logs that are numbered oddly


def test_five_moves_in_one_block_whose_log_indexes_restart(playing):
    playing.stop_mining()
    hashes = [playing.call("tiles", "slide", (1, 4)[move % 2], 1, move) for move in range(5)]
    playing.mine()
    with_logs(playing, lambda logs: [log | {"logIndex": "0x0"} for log in logs[::-1] * 2])
    run = playing.run(*HISTORY)
    assert [event["transaction_hash"] for event in run.json["events"][1:]] == hashes
    assert run.json["consistent"]
    assert playing.run("verify", hashes[3]).json["verdict"] == "matched"


# What counters cannot show


@pytest.fixture
def abandoned(played):
    """The hash of the last move before a reset."""
    last = played.run(*HISTORY).json["events"][-1]["transaction_hash"]
    played.call("tiles", "reset")
    return last


def lose(net, hash_, times=float("inf")):
    with_logs(net, lambda logs: [log for log in logs if log["transactionHash"] != hash_], times)


@pytest.mark.parametrize("start", [0, 8], ids=["whole", "from that move's block"])
def test_end_of_an_earlier_round_that_never_comes_is_a_gap(played, abandoned, start):
    first = played.run(*HISTORY).json["events"][start]["block"]
    lose(played, abandoned)
    run = played.run(*HISTORY, "--from-block", first)
    assert run.status == 1
    assert run.json["problem"].startswith("gap in tiles: the events of round 1 end at move 7")


@pytest.mark.parametrize("keeps_state", [True, False])
def test_end_of_an_earlier_round_is_asked_for_again(played, abandoned, keeps_state):
    without_state_before(played, 0 if keeps_state else head(played))
    lose(played, abandoned, times=1)
    run = played.run(*HISTORY)
    assert (run.status, len(run.json["events"])) == (0, 10)
    doubts = [what for what in run.json["not_checked"] if "end of tiles round 1" in what]
    assert len(doubts) == (not keeps_state)


def test_end_of_a_round_in_the_resets_own_transaction_comes_from_its_receipt(net):
    account = batcher(net)
    reset, slide = write(net, "tiles", "reset"), write(net, "tiles", "slide", 1, 1, 0)
    batch(net, reset, through=account)
    batch(net, slide, reset, through=account)
    with_logs(net, lambda logs: logs[::2])
    run = net.run("history", account)
    assert [event["event"] for event in run.json["events"]] == ["Reset", "Slid", "Reset"]


def test_history_of_a_contracts_own_address_is_refused(playing):
    run = playing.run("history", playing.address("sudoku"))
    assert run.status == 2
    assert "is the address of Sudoku" in run.err


def test_history_of_a_contract_from_other_init_code_is_not_consistent(bare):
    hash_ = bare.send(data=forged_init_code())
    manifest_for(bare, bare.rpc("eth_getTransactionReceipt", hash_)["contractAddress"], hash_)
    run = bare.run(*HISTORY)
    assert (run.status, run.json["consistent"]) == (1, False)
    assert "was not created by the init code of ShiftoraTiles" in run.json["problem"]
