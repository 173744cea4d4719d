import json
import time

import pytest

from shiftora.games.sudoku.rules import pack_placements
from tests.support.cli import shiftora
from tests.support.forging import forge, with_gas_limit
from tests.support.network import OTHER, PASSWORD, PUZZLE, SOLUTION, WALLET

SLIDE = ("tiles", "slide", 7)
GIVENS = list(map(int, PUZZLE))


def refused(net, *command):
    net.proxy.requests.clear()
    run = net.write(*command)
    assert (run.status, run.json["verdict"], net.broadcasts) == (1, None, [])
    return run.json["error"]


def board(net):
    return net.run("sudoku", "show", "--sender", WALLET.address).json["board"]


def test_tiles_are_solved_by_a_reset_and_two_slides(net):
    verdicts = [net.write("tiles", *move).json for move in (["reset"], ["slide", 7], ["slide", 8])]
    assert [(v["verdict"], v["inclusion"], v["board_changed"]) for v in verdicts] == [
        ("matched", "proven", False)
    ] * 3
    shown = net.run("tiles", "show", *net.signer[:2]).json
    assert (shown["board"], shown["solved"], shown["distance"]) == ("123456780", True, 0)


@pytest.mark.parametrize(
    ("typed", "sent"), [("y\n", 1), ("YES\n", 1), ("n\n", 0), ("\n", 0), ("", 0)]
)
def test_write_shows_its_review_and_sends_only_on_a_yes(playing, typed, sent):
    run = shiftora(*playing.arguments(*SLIDE), *playing.signer, stdin=typed)
    assert (run.status, len(playing.broadcasts)) == (1 - sent, sent)
    for shown in ("| 4  .  6 |", "| 4 [5] 6 |", WALLET.address, "chain 31337", "worst cost"):
        assert shown in run.out


def test_submit_asks_too(playing):
    run = playing.run("submit", playing.review(*SLIDE), *playing.signer, stdin="")
    assert (run.status, playing.broadcasts) == (1, [])


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (("tiles", "slide", 0), "tiles: not adjacent"),
        (("sudoku", "place", 1, 2, 1), "sudoku: not started"),
        (("sudoku", "undo"), "sudoku: not started"),
    ],
)
def test_illegal_action_is_refused_before_signing(playing, home, command, reason):
    assert refused(playing, *command).startswith(reason)
    assert all('"entries": []' in path.read_text() for path in home.glob("journal/*.json"))


def test_review_of_a_board_that_moved_is_stale(playing):
    review = playing.review(*SLIDE)
    playing.call("tiles", "slide", 1, 1, 0)
    assert refused(playing, "submit", review).startswith("stale review")


def test_move_is_held_to_the_slots_that_its_rules_predict(playing):
    review = playing.review(*SLIDE)
    (write,) = json.loads(review.read_text())["steps"][0]["storage"]
    assert write["path"][0]["key"].endswith(WALLET.address[2:].lower())
    assert playing.write("submit", review).json["checks"]["effects"] == "passed"
    held = playing.rpc("eth_getStorageAt", write["address"], write["slot"], "latest")
    assert int(held, 16) == int(write["after"], 16)


def test_bit_of_storage_that_no_view_shows_is_refused(playing):
    review = playing.review(*SLIDE)
    (write,) = json.loads(review.read_text())["steps"][0]["storage"]
    stray = f"0x{int(write['before'], 16) | 1 << 100:064x}"
    playing.rpc("anvil_setStorageAt", write["address"], write["slot"], stray)
    for command in (("submit", review), SLIDE):
        assert "storage does not hold the board" in refused(playing, *command)


def test_review_is_submitted_only_once(playing):
    review = playing.review(*SLIDE)
    assert playing.write("submit", review, "--out", "record.json").json["record"] == "record.json"
    assert refused(playing, "submit", review).startswith("stale review")


def test_review_whose_nonce_was_used_is_refused(playing):
    review = playing.review(*SLIDE)
    playing.send(to=OTHER.address)
    assert "nonce is 4, not the reviewed 3" in refused(playing, "submit", review)


def test_review_expires_after_sixty_seconds(playing, monkeypatch):
    review, now = playing.review(*SLIDE), time.time
    monkeypatch.setattr(time, "time", lambda: now() + 60)
    assert "expired" in refused(playing, "submit", review)


def test_review_for_another_chain_is_refused(playing):
    review = playing.review(*SLIDE)
    playing.rpc("anvil_setChainId", 5)
    assert "is on chain 5, not 31337" in refused(playing, "submit", review)


def test_review_of_code_that_changed_is_refused(playing):
    review = playing.review(*SLIDE)
    playing.rpc("anvil_setCode", playing.address("tiles"), "0x00")
    assert "is not ShiftoraTiles" in refused(playing, "submit", review)


def test_review_for_another_wallet_is_refused(playing):
    review = playing.review(*SLIDE)
    playing.signer = playing.signer_for(OTHER)
    assert refused(playing, "submit", review).startswith("wrong wallet")


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"steps__0__data": "0xd826f88f"}, '"after" does not follow'),
        ({"steps__0__events__0__data": "0x"}, '"events" does not follow'),
        ({"steps__0__move__after__board": "123456780"}, '"after" does not follow'),
        ({"steps__0__runtime_hash": "0x" + "1" * 64}, "not the packaged"),
        ({"steps__0__storage__0__after": "0x1"}, '"storage" does not follow'),
        ({"steps__0__storage__0__by_amount": True}, '"storage" does not follow'),
        ({"steps__0__storage": []}, '"storage" does not follow'),
        ({"steps__0__storage__0__before": "0x1"}, '"storage" does not follow'),
        (
            {
                f"steps__0__{field}": OTHER.address
                for field in ("to", "events__0__address", "storage__0__address")
            },
            "wrong contract",
        ),
        ({"chain_id": 1}, "wrong chain"),
        ({"expires_at": 2**40}, "dated in the future"),
        ({"steps__0__gas_limit": 21_000}, "worst_cost does not follow"),
    ],
)
def test_forged_review_is_refused_for_what_was_forged(playing, changes, named):
    review = playing.review(*SLIDE)
    assert named in refused(playing, "submit", forge(review, **changes))


def test_review_with_too_little_gas_is_refused(playing):
    review = with_gas_limit(playing.review(*SLIDE), 21_000)
    assert "above the approved gas limit" in refused(playing, "submit", review)


def test_ape_keyfile_signs_after_a_password_prompt(playing, tmp_path, monkeypatch):
    monkeypatch.setenv("APE_DATA_FOLDER", str(tmp_path / "ape"))
    (tmp_path / "ape/accounts").mkdir(parents=True)
    playing.signer[1].rename(tmp_path / "ape/accounts/me.json")
    command = playing.arguments(*SLIDE, "--account", "me", "--yes")
    wrong = shiftora(*command, stdin="guess\n")
    assert (wrong.status, "does not unlock" in wrong.err) == (1, True)
    right = shiftora(*command, stdin=PASSWORD + "\n")
    assert (right.status, PASSWORD in right.out + right.err) == (0, False)


@pytest.mark.parametrize("flag", ["--keystore", "--account", "--sender"])
def test_key_typed_in_a_flag_is_not_repeated(playing, flag):
    run = playing.run(*SLIDE, flag, "0x" + WALLET.key.hex())
    assert (run.status, WALLET.key.hex() in run.out + run.err) == (2, False)


def test_flags_come_from_the_environment(playing, monkeypatch):
    monkeypatch.setenv("SHIFTORA_RPC", playing.proxy.url)
    monkeypatch.setenv("SHIFTORA_DEPLOYMENT", str(playing.manifest))
    assert "Distance to the goal: 2" in shiftora("tiles", "show", "--sender", WALLET.address).out


def test_start_refuses_a_puzzle_with_many_solutions_unless_forced(net):
    net.puzzle.write_text("1" + "0" * 80)
    assert "more than one solution" in refused(net, "sudoku", "start", net.puzzle)
    for round_ in (1, 2):
        event = net.write("sudoku", "start", net.puzzle, "--force").json["actual_events"][0]
        assert event["fields"]["round"] == round_


def test_undo_redo_and_goto_walk_the_history_of_the_current_round(net):
    net.call("sudoku", "init_game", [0] * 81)
    net.call("sudoku", "submit_value", 0, 0, 1)
    net.write("sudoku", "start", net.puzzle)
    assert "nothing to undo" in refused(net, "sudoku", "undo")
    boards = [board(net)]
    for move in ((1, 2, 1), (1, 4, 5), (1, 8, 2)):
        net.write("sudoku", "place", *move)
        boards.append(board(net))
    for step, position in ((["undo"], 2), (["goto", 0], 0), (["redo"], 1), (["goto", 3], 3)):
        assert net.write("sudoku", *step).status == 0
        assert board(net) == boards[position]
    assert "already at position 3" in refused(net, "sudoku", "goto", 3)
    net.write("sudoku", "goto", 1)
    assert net.run("history", WALLET.address).json["sudoku"] == {"position": 1, "placements": 3}
    net.write("sudoku", "place", 1, 9, 6)
    assert "nothing to redo: the board is at position 2 of 2" in refused(net, "sudoku", "redo")


def test_undo_and_redo_work_past_the_256_placements_of_a_batch(net):
    net.call("sudoku", "init_game", [0] * 81)
    for moves in (0, 200):
        batch = pack_placements((0, 1 + n % 2) for n in range(200))
        net.call("sudoku", "place_many", batch, 1, moves)
    for step, digit in (("undo", 1), ("undo", 2), ("redo", 1), ("redo", 2)):
        assert (net.write("sudoku", step).status, int(board(net)[0])) == (0, digit)
    assert "position 400 of 400" in refused(net, "sudoku", "redo")
    assert net.run("history", WALLET.address).json["consistent"]


def test_hint_names_the_last_position_that_had_a_solution(net):
    net.call("sudoku", "init_game", GIVENS)
    hint = ("sudoku", "hint", "--sender", WALLET.address)
    forced = net.run(*hint).json
    assert forced == shiftora("sudoku", "hint", net.puzzle, "--json").json
    net.write("sudoku", "place", 1, 2, 1)
    assert SOLUTION[7] != "6"
    net.write("sudoku", "place", 1, 8, 6)
    run = net.run(*hint)
    assert (run.status, run.json["kind"], run.json["position"]) == (1, "dead_end", 1)


def test_history_lists_both_games_by_round_for_one_wallet(playing):
    playing.call("sudoku", "init_game", GIVENS)
    playing.call("tiles", "reset", account=OTHER)
    playing.call("sudoku", "submit_value", 0, 1, 1)
    playing.call("tiles", "reset")
    found = playing.run("history", WALLET.address.lower()).json
    assert [(e["game"], e["event"], e["round"]) for e in found["events"]] == [
        ("tiles", "Reset", 1),
        ("sudoku", "Reset", 1),
        ("sudoku", "Placed", 1),
        ("tiles", "Reset", 2),
    ]
    text = shiftora(*playing.arguments("history", WALLET.address)).out
    assert "sudoku round 1: 1 move\n" in text
    assert "place 1 at row 1, column 2" in text


def test_history_notices_state_that_no_event_explains(playing):
    def call(_, forward):
        returned = forward()["result"]
        return {"result": returned.replace("857604321", "857064321")}

    playing.proxy.on("eth_call", call)
    run = playing.run("history", WALLET.address)
    assert (run.status, run.json["problem"][:19]) == (1, "divergence in tiles")


def test_a_games_write_loads_no_evm_server_or_puzzle_reader(net, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    with net.spawn("tiles", "reset", "--yes") as write:
        out, err = write.communicate()
    loaded = {line.rpartition("|")[2].strip() for line in err.splitlines()}
    assert (json.loads(out)["verdict"], "shiftora.rpc.node" in loaded) == ("matched", True)
    assert not loaded & {"eth", "web3", "fastapi", "rich.progress", "shiftora.games.sudoku.reader"}
    assert not loaded & {"shiftora.builds.catalog", "shiftora.builds.layout_reader"}
