"""Several writes in one transaction, and transactions held against reviews."""

import json
from pathlib import Path

import pytest

from shiftora.evidence.creation import FACTORY, create2_address, created_address
from shiftora.evidence.facts import Log
from shiftora.evidence.judge.moves import pair_up
from shiftora.evidence.plan import Plan
from shiftora.games.chain import writes
from shiftora.games.game import Action
from shiftora.games.registry import current_game
from shiftora.rpc.flight import Flight, Wait
from shiftora.rpc.node import Node
from shiftora.workflows.check.landed import follow_to_outcome
from shiftora.workflows.predict.opening import open_file
from tests.support.cli import shiftora
from tests.support.deploying import Previewed
from tests.support.forging import (
    TILES,
    batch,
    batcher,
    delegate,
    failing,
    forge,
    run_data,
    step_in,
    write,
)
from tests.support.network import GWEI, OTHER, PUZZLE, WALLET
from tests.support.project import CASES
from tests.support.proxy import error, result

GIVENS = list(map(int, PUZZLE))
RECORD = Path("record.json")


@pytest.fixture
def smart(net):
    delegate(net)
    net.reset, net.start = write(net, "tiles", "reset"), write(net, "sudoku", "reset", GIVENS)
    net.slides = write(net, "tiles", "slide", 7, 1, 0), write(net, "tiles", "slide", 8, 1, 1)
    return net


def verdicts(run):
    return [each["verdict"] for each in run.json["writes"]]


def with_one_write(file):
    """A record as version 1 made it, with the first write alone."""
    step = step_in(file) | {"traced": False, "storage": None, "payments": None}
    return forge(file, plan__steps=[step], observed=None, verdict="matched")


def concluded(net, review, hash_):
    plan = open_file(review).plan
    return follow_to_outcome(Node.at(net.proxy.url), plan, Flight(hash=hash_), Wait())


def test_every_write_is_judged_in_order_and_kept(smart):
    hash_ = batch(smart, smart.reset, smart.slides[0], smart.start, smart.slides[1])
    run = smart.run("verify", hash_, "--strict", "--out", RECORD)
    tiles, sudoku = smart.address("tiles"), smart.address("sudoku")
    assert (run.status, run.json["board_changed"]) == (0, False)
    assert [tuple(each.values()) for each in run.json["writes"]] == [
        (tiles, WALLET.address, "reset the tiles", "matched"),
        (tiles, WALLET.address, "slide tile 5, in cell 7", "matched"),
        (sudoku, WALLET.address, f"start a Sudoku with {81 - GIVENS.count(0)} givens", "matched"),
        (tiles, WALLET.address, "slide tile 8, in cell 8", "matched"),
    ]
    assert shiftora("verify", RECORD, "--json").json["writes"] == run.json["writes"]
    assert "write 4 " in shiftora("verify", RECORD).out
    assert smart.run("verify", RECORD, "--strict").status == 0


def test_later_write_of_a_batch_starts_from_the_one_before(smart):
    smart.run("verify", batch(smart, smart.reset, smart.reset), "--out", RECORD)
    run = shiftora(
        "verify", forge(RECORD, plan__steps__1__move__before__board="123456780"), "--json"
    )
    assert (run.status, run.json["checks"]["rules"]) == (1, "failed")


def test_released_record_of_one_write_in_two_never_hides_the_other(smart):
    smart.run("verify", batch(smart, smart.reset, smart.start), "--out", RECORD)
    offline = shiftora("verify", with_one_write(RECORD), "--json")
    assert (offline.status, offline.json["checks"]["rules"]) == (0, "not checked")
    listed = shiftora("verify", RECORD, "--deployment", smart.manifest, "--json")
    assert verdicts(listed) == ["matched", "not checked"]
    assert listed.json["writes"][1]["action"].startswith("start a Sudoku")
    for flags in (["--deployment", smart.manifest], []):
        online = shiftora("verify", RECORD, "--rpc", smart.proxy.url, *flags, "--strict", "--json")
        assert (online.status, verdicts(online)) == (0, ["matched", "matched"])


@pytest.mark.parametrize("order", [1, -1])
def test_unreviewed_write_to_the_other_game_is_not_what_was_approved(smart, order):
    review = smart.review("tiles", "reset")
    hash_ = batch(smart, *[smart.reset, smart.start][::order])
    run = smart.run("verify", hash_, "--against", review, "--out", RECORD)
    assert (run.status, verdicts(run)) == (1, ["matched", "diverged"][::order])
    assert "no review" in run.json["reason"]
    assert concluded(smart, review, hash_).record.verdict == "diverged"
    assert shiftora("verify", RECORD, "--json").json["verdict"] == "diverged"
    with_one_write(RECORD)
    for flags in (["--deployment", smart.manifest], ["--rpc", smart.proxy.url]):
        assert shiftora("verify", RECORD, *flags, "--json").json["verdict"] == "diverged"


def test_unreviewed_write_to_the_same_game_is_not_what_was_approved(smart):
    review = smart.review("tiles", "reset")
    run = smart.run("verify", batch(smart, smart.reset, smart.slides[0]), "--against", review)
    assert (run.status, verdicts(run)) == (1, ["matched", "diverged"])


def test_unreviewed_write_diverges_even_if_the_node_cannot_predict_it(smart):
    review = smart.review("tiles", "reset")
    hash_ = batch(smart, smart.reset, smart.start)
    smart.proxy.on("eth_call", lambda *_: error("historical state is not available"))
    outcome = concluded(smart, review, hash_)
    assert (outcome.finding.verdict, outcome.record) == ("diverged", None)
    assert [each.verdict for each in outcome.writes] == ["matched", "diverged"]


def test_batch_matches_once_each_write_has_its_review(smart):
    tiles = smart.review("tiles", "reset", name="tiles.json")
    sudoku = smart.review("sudoku", "start", smart.puzzle, name="sudoku.json")
    hash_ = batch(smart, smart.start, smart.reset)
    run = smart.run("verify", hash_, "--against", tiles, "--against", sudoku, "--out", RECORD)
    assert (run.status, verdicts(run)) == (0, ["matched", "matched"])
    assert smart.run("verify", RECORD, "--strict").status == 0
    twice = smart.run("verify", hash_, *["--against", tiles] * 2, "--against", sudoku)
    assert (twice.status, verdicts(twice)) == (1, ["matched", "matched", "diverged"])


def test_strangers_write_in_the_same_bundle_is_judged_and_does_no_harm(smart):
    review, stranger = smart.review("tiles", "reset"), batcher(smart, "6b")
    hash_ = batch(smart, (stranger, run_data(smart.reset)), smart.reset)
    run = smart.run("verify", hash_, "--against", review, "--strict")
    assert (run.status, run.json["account"]) == (0, WALLET.address)
    assert [each["account"] for each in run.json["writes"]] == [stranger, WALLET.address]


def test_strangers_write_does_no_harm_even_if_the_node_cannot_predict_it(smart):
    review, stranger = smart.review("tiles", "reset"), batcher(smart, "6b")
    hash_ = batch(smart, (stranger, run_data(smart.reset)), smart.reset)
    smart.proxy.on("eth_call", lambda *_: error("historical state is not available"))
    outcome = concluded(smart, review, hash_)
    assert [each.verdict for each in outcome.writes] == ["not checked", "matched"]
    assert outcome.finding.verdict == "matched"


def test_write_sent_elsewhere_lists_its_differences_and_its_lateness(playing):
    review = playing.review("tiles", "slide", 7)
    expiry = json.loads(review.read_text())["expires_at"]
    playing.rpc("evm_setNextBlockTimestamp", expiry + 1)
    hash_ = playing.call("tiles", "slide", 7, 1, 0, gas=70_000)
    run = playing.run("verify", f" {hash_.upper()} ", "--against", review, "--out", RECORD)
    assert (run.status, run.json["late"], failing(run)) == (0, True, {})
    assert {"field": "gas_limit", "actual": "70000"}.items() <= run.json["differences"][0].items()
    assert json.loads(RECORD.read_text())["plan"] == json.loads(review.read_text())
    assert "mined 1 s after the review expired" in shiftora("verify", RECORD).out
    forge(review, expires_at=expiry + 1)
    assert playing.run("verify", hash_, "--against", review).json["late"] is False


def test_other_write_than_the_reviewed_one_diverges(playing):
    review = playing.review("tiles", "slide", 7)
    run = playing.run("verify", playing.call("tiles", "slide", 1, 1, 0), "--against", review)
    assert (run.status, run.json["verdict"], verdicts(run)) == (1, "diverged", ["diverged"])
    unknown = playing.run("verify", "0x" + "ab" * 32, "--against", review)
    assert (unknown.status, unknown.json["account"]) == (3, WALLET.address)


def test_reset_of_a_board_that_the_review_did_not_show_fails(playing):
    review = playing.review("tiles", "reset")
    playing.call("tiles", "slide", 7, 1, 0)
    run = playing.run("verify", playing.call("tiles", "reset"), "--against", review)
    assert (run.status, failing(run)) == (1, {"before": "failed"})


def test_review_that_breaks_the_rules_vouches_for_nothing(playing):
    review = forge(playing.review("tiles", "slide", 7), steps__0__move__after__board="123456780")
    run = playing.run("verify", playing.call("tiles", "slide", 7, 1, 0), "--against", review)
    assert (run.status, failing(run)) == (1, {"rules": "failed"})


@pytest.mark.parametrize(
    ("cell", "fields", "cause"),
    [
        (7, {"gas": 23_000}, "ran out of gas"),
        (7, {"value": 5}, "sent ether (5 wei)"),
        (0, {"value": 5}, "sent ether (5 wei)"),
        (0, {}, "tiles: not adjacent"),
    ],
)
def test_revert_names_its_cause(playing, cell, fields, cause):
    run = playing.run("verify", playing.call("tiles", "slide", cell, 1, 0, **fields))
    assert (run.status, run.json["verdict"], verdicts(run)) == (1, "reverted", ["reverted"])
    assert cause in run.json["reason"]


def test_reviewed_write_that_went_stale_names_the_refusal(smart):
    smart.call("tiles", "reset")
    review = smart.review("tiles", "slide", 7)
    smart.call("tiles", "slide", 1, 1, 0)
    direct, inner = smart.call("tiles", "slide", 7, 1, 0), batch(smart, smart.slides[0])
    for hash_, verdict in (inner, "diverged"), (direct, "reverted"):
        run = smart.run("verify", hash_, "--against", review, "--out", RECORD)
        assert run.json["verdict"] == verdict
        assert "the rules refuse it: tiles: stale state" in run.json["reason"]
    assert "tiles: stale state" in smart.run("verify", RECORD).json["reason"]


def test_block_whose_logs_the_node_repeats_and_misnumbers_still_matches(playing):
    playing.stop_mining()
    moves = [(1, 1, 0), (4, 1, 1), (7, 1, 2)]
    hashes = [playing.call("tiles", "slide", *move, gasPrice=9 * GWEI) for move in moves]
    playing.mine()

    def muddled(_, forward):
        return result([log | {"logIndex": "0x0"} for log in forward()["result"]] * 2)

    playing.proxy.on("eth_getLogs", muddled)
    run = playing.run("verify", *hashes, "--strict")
    assert (run.status, len(run.json["results"])) == (0, 3)


def test_call_of_another_account_is_not_the_reviewed_write(playing):
    review = playing.review("tiles", "reset")
    run = playing.run("verify", playing.call("tiles", "reset", account=OTHER), "--against", review)
    assert (run.status, verdicts(run)) == (1, ["matched", "diverged"])


def test_review_approves_no_write_to_a_game_outside_the_manifest(smart):
    stranger = created_address(OTHER.address, smart.nonce(OTHER))
    smart.send(OTHER, data=TILES.init_code)
    review = smart.review("tiles", "reset")
    hash_ = batch(smart, smart.reset, (stranger, smart.reset[1]))
    run = smart.run("verify", hash_, "--against", review)
    assert (run.status, verdicts(run)) == (1, ["diverged"] * 2)

    assert smart.run("verify", hash_, "--out", RECORD).status == 0
    for given, rules in (([], "not checked"), (["--deployment", smart.manifest], "passed")):
        assert shiftora("verify", RECORD, *given, "--json").json["checks"]["rules"] == rules


def test_simulated_write_that_reaches_a_game_needs_no_look_at_its_code(net):
    Previewed(net, CASES / "Proxy.vy").deployed()
    net.proxy.requests.clear()
    tiles, data = write(net, "tiles", "reset")
    run = net.write("send", "Proxy", "forward", tiles, data.hex())
    assert (run.json["verdict"], run.json["actual_events"][0]["name"]) == ("matched", "Reset")
    assert tiles not in [address for address, _ in net.proxy.params("eth_getCode")]


def test_contract_may_be_created_and_played_in_one_transaction(bare):
    salt, account = bytes(32), batcher(bare)
    reset = create2_address(salt, TILES.init_code), current_game("tiles").calldata(Action("reset"))
    hash_ = batch(bare, (FACTORY, salt + TILES.init_code), reset, through=account)
    run = bare.run("verify", hash_, "--strict")
    assert (run.status, verdicts(run)) == (0, ["matched"])


def test_write_to_a_contract_that_is_no_game_gets_no_prediction(playing):
    (receipt,) = playing.rpc("eth_getBlockReceipts", "latest")
    plan, logs = Plan(chain_id=31337, sender=WALLET.address), map(Log.from_json, receipt["logs"])
    found = pair_up(plan, list(logs), [playing.address("tiles")])
    assert (len(found), writes.predict_rest(None, {}, None, found)) == (1, [])


def test_only_a_games_event_looks_like_a_write(playing):
    (log,) = map(Log.from_json, playing.rpc("eth_getBlockReceipts", "latest")[0]["logs"])
    assert writes.lookalikes([log], []) == [log.address]
    assert writes.lookalikes([log._replace(topics=log.topics[::-1])], []) == []
