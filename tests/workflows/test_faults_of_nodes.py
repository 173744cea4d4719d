"""Nodes that lag, cap, throttle, leak and answer nonsense."""

import json
import time

import pytest
from eth_abi import encode

from shiftora import loopback
from shiftora.rpc import http
from tests.support.cli import shiftora
from tests.support.forging import step_in
from tests.support.network import WALLET
from tests.support.proxy import HttpReply, error, result

SLIDE = ("tiles", "slide", 7)
HISTORY = ("history", WALLET.address)
KEY = "s3cr3t-api-key"


def test_review_pins_every_read_to_one_block_while_the_chain_moves(playing):
    playing.proxy.around = lambda payload, answer: (playing.mine(), answer(payload))[1]
    review = json.loads(playing.review(*SLIDE).read_text())
    pinned = ("eth_call", "eth_getCode", "eth_getBalance", "eth_estimateGas")
    blocks = {params[-1] for method in pinned for params in playing.proxy.params(method)}
    assert blocks == {hex(review["block"])}
    assert playing.proxy.round_trips == 3


@pytest.mark.parametrize(
    "said", ["header not found", "unknown block", "missing trie node", "internal error"]
)
@pytest.mark.parametrize("method", ["eth_call", "eth_getTransactionCount", "eth_estimateGas"])
def test_read_that_reaches_a_lagging_node_is_retried(playing, method, said):
    playing.proxy.on(method, lambda *_: error(said), times=3)
    assert playing.write(*SLIDE).json["verdict"] == "matched"


def lag(net, blocks, times):
    behind = hex(int(net.rpc("eth_blockNumber"), 16) - blocks)

    def block(params, forward):
        return forward(behind, False) if params[0] == "latest" else forward()

    net.proxy.on("eth_getBlockByNumber", block, times)


def test_review_waits_for_a_node_that_is_behind_the_wallet(playing):
    lag(playing, blocks=1, times=2)
    assert step_in(playing.review(*SLIDE))["move"]["before"]["round"] == 1


def test_write_waits_for_a_node_that_is_behind_the_wallets_last_write(net):
    net.write("tiles", "reset")
    lag(net, blocks=1, times=3)
    net.proxy.on("eth_getTransactionCount", lambda *_: result(hex(net.nonce() - 1)), times=4)
    assert net.write(*SLIDE).json["verdict"] == "matched"


def test_node_that_stays_behind_the_last_write_never_gets_it_signed_again(net):
    net.write("tiles", "reset")
    lag(net, blocks=1, times=float("inf"))
    net.proxy.on("eth_getTransactionCount", lambda *_: result(hex(net.nonce() - 1)))
    run = net.write("tiles", "reset")
    assert (run.status, len(net.broadcasts)) == (3, 1)


def test_submit_never_rechecks_against_a_block_older_than_the_review(playing):
    review = playing.review(*SLIDE)
    lag(playing, blocks=1, times=float("inf"))
    run = playing.write("submit", review)
    assert (run.status, playing.broadcasts) == (3, [])
    assert "behind block" in run.err


def test_node_that_takes_no_block_for_an_estimate_still_serves(playing):
    def estimate(params, forward):
        return error("too many arguments, want at most 1", -32602) if params[1:] else forward()

    playing.proxy.on("eth_estimateGas", estimate)
    assert playing.write(*SLIDE).json["verdict"] == "matched"


def test_node_without_its_first_block_or_a_fee_history_still_serves(playing):
    pruned = error("pruned history unavailable", 4444)
    playing.proxy.on(
        "eth_getBlockByNumber", lambda p, forward: pruned if p[0] == "0x0" else forward()
    )
    playing.proxy.on("eth_feeHistory", lambda *_: error("method unavailable", -32601))
    assert playing.write(*SLIDE).json["verdict"] == "matched"


def throttle(times, reply):
    def around(payload, answer):
        if len(seen) < times:
            seen.append(payload)
            raise reply
        return answer(payload)

    seen = []
    return around


@pytest.mark.parametrize("reply", [HttpReply(429), HttpReply(502, "<html>"), HttpReply(200, "{")])
def test_passing_http_fault_is_retried(playing, reply):
    playing.proxy.around = throttle(4, reply)
    assert playing.write(*SLIDE).json["verdict"] == "matched"


@pytest.mark.parametrize(
    ("reply", "named"),
    [
        (HttpReply(429, Retry_After="3600"), "HTTP 429"),
        (HttpReply(429), "HTTP 429"),
        (HttpReply(200, json.dumps({"id": 0, **error("out of credits", 429)})), "out of credits"),
        (HttpReply(200, json.dumps({"id": 0, **error("limit", -32005)})), "limit"),
        (HttpReply(200, "<html>\x1b[2J</html>"), "not JSON-RPC"),
        (HttpReply(200, "[" * 100_000), "not JSON-RPC"),
        (HttpReply(200, '{"id": 0, "result": {"a": 1}}'), "malformed"),
    ],
)
def test_lasting_http_fault_ends_in_one_line(playing, reply, named):
    playing.proxy.around = throttle(999, reply)
    run = playing.write(*SLIDE)
    assert (run.status, run.err.count("\n")) == (3, 1)
    assert named in run.err
    assert playing.proxy.round_trips <= 6


@pytest.mark.parametrize(
    ("reply", "named"),
    [
        (HttpReply(401, "unknown project key"), "HTTP 401: unknown project key; check the key"),
        (HttpReply(401, json.dumps({"id": 0, **error("bad key")})), "bad key"),
        (HttpReply(402, "pay up"), "HTTP 402: pay up"),
        (HttpReply(403, "<html>Blocked</html>"), "HTTP 403: Forbidden"),
        (HttpReply(404, "no such path"), "HTTP 404: no such path"),
        (HttpReply(302, Location="/elsewhere"), "HTTP 302: a redirect"),
    ],
)
@pytest.mark.parametrize("command", [HISTORY, (*SLIDE, "--yes")], ids=["read", "write"])
def test_http_answer_that_no_retry_can_change_is_refused_at_once(playing, command, reply, named):
    playing.proxy.around = throttle(999, reply)
    run = playing.run(*command, *(playing.signer if "--yes" in command else ()))
    assert (run.status, run.err.count("\n")) == (1, 1)
    assert named in run.err
    assert playing.proxy.round_trips <= 2


def test_silent_node_is_given_up_on(playing, monkeypatch):
    monkeypatch.setattr(http, "TIMEOUT", 0.05)
    playing.proxy.around = lambda *_: time.sleep(1)
    run = playing.write(*SLIDE)
    assert run.status == 3
    assert "timed out" in run.err


def refuse_by_status(payload, answer):
    if isinstance(payload, list):
        raise HttpReply(400, "no batches")
    return answer(payload)


def on_batches(change):
    return lambda payload, answer: (
        change(payload, answer) if isinstance(payload, list) else answer(payload)
    )


@pytest.mark.parametrize(
    "around",
    [
        refuse_by_status,
        on_batches(lambda *_: {"id": None, **error("unsupported", -32600)}),
        on_batches(lambda batch, _: [{"id": r["id"], **error("batch too large")} for r in batch]),
        on_batches(lambda batch, answer: answer(batch)[::-1]),
        on_batches(lambda batch, answer: answer(batch[:1])),
    ],
    ids=["HTTP 400", "one error", "an error each", "reordered", "cut short"],
)
def test_node_that_mishandles_batches_still_serves(playing, around):
    playing.proxy.around = around
    run = playing.write(*SLIDE)
    assert (run.json["verdict"], run.json["inclusion"]) == ("matched", "proven")


def test_rpc_url_reaches_no_output_and_no_file(bare, tmp_path):
    host = bare.proxy.url.removeprefix("http://")
    bare.proxy.url = url = f"http://user:{KEY}1@{host}/v3/{KEY}2?apikey={KEY}3"
    runs = [bare.run(*bare.preview(), *bare.signer), bare.write("tiles", "reset")]
    bare.review(*SLIDE)
    bare.proxy.on("eth_getBalance", lambda *_: error(f"bad key {KEY}2 in {url}"))
    runs.append(bare.write(*SLIDE))
    for broken in (
        f"http://127.0.0.1:{loopback.reserved(0)}/{KEY}",
        f"wss://{host}/{KEY}",
        f"http://[{KEY}",
    ):
        runs.append(shiftora(*HISTORY, "--rpc", broken, "--deployment", bare.manifest, "--json"))
    runs += [shiftora(*HISTORY, url, "--json"), shiftora(*HISTORY, "--deployment", url, "--json")]
    runs.append(shiftora("preview", "--rpc", f"http://user:{KEY}€@{host}", "--json"))
    assert [run.status for run in runs] == [0, 0, 1, 3, 2, 2, 2, 2, 2]
    assert all("error" in run.json for run in runs[2:])
    assert host in runs[1].err
    stored = [path.read_text() for path in tmp_path.rglob("*") if path.is_file()]
    assert not [text for text in (*stored, *(run.out + run.err for run in runs)) if KEY in text]


@pytest.mark.parametrize("reason", ["rate limit reached", "temporarily closed", "it is archived"])
def test_contracts_own_words_are_never_taken_for_the_nodes(bare, reason):
    """Nodes put the reason of a revert into their error's message."""
    address = "0x" + "55" * 20
    data = "08c379a0" + encode(["string"], [reason]).hex()
    bare.set_code(address, "0x6064600a5f3960645ffd" + data)  # it reverts with what follows it
    for run in (bare.run("call", address, "f()"), bare.write("send", address, "f()")):
        assert (run.status, run.json.get("reason")) == (1, reason), run.err
