"""Playing on chain when all goes well."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from shiftora.builds.registry import current_build
from shiftora.evidence.cost import ether
from tests.support.cli import shiftora
from tests.web.page.player import EASY, HARD, Player, store
from tests.web.page.wallet import PLAYER

pytestmark = pytest.mark.xdist_group(__name__)


def test_slide_is_reviewed_sent_as_reviewed_and_its_record_verifies(player, wallet, page, tmp_path):
    player.press("Start a round")
    player.write(wallet)
    player.press("Hint")
    player.hears("Slide tile 5 up. The goal is 2 moves away.")
    player.tile(5).click()

    expect(player.review.get_by_role("heading")).to_have_text("Slide tile 5, in cell 7")
    before, after = player.review.get_by_role("figure").all()
    expect(before.get_by_role("img", name="1 2 3; 4 empty 6; 7 5 8")).to_be_visible()
    expect(after.get_by_role("img", name="1 2 3; 4 5 6; 7 empty 8")).to_be_visible()
    expect(after).to_contain_text("round 1, move 1")
    expect(player.fact("Wallet")).to_have_text(f"{PLAYER.address} Test Wallet, nonce 1")
    expect(player.fact("Network")).to_contain_text("Chain 31337")
    expect(player.fact("Code hash")).to_have_text(current_build("ShiftoraTiles").runtime_hash)
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"Expires in \d+ s"))
    player.press("Submit")

    asked = wallet.request()
    gas, fee = int(asked["gas"], 16), int(asked["maxFeePerGas"], 16)
    assert (asked["chainId"], asked["from"], asked["nonce"]) == ("0x7a69", PLAYER.address, "0x1")
    expect(player.fact("Contract")).to_contain_text(asked["to"])
    expect(player.fact("Gas limit")).to_contain_text(f"{gas:,} ")
    expect(player.fact("Worst cost")).to_have_text(ether(gas * fee))
    player.hears("Confirm in your wallet.")
    player.audit()

    hash_ = wallet.approve()
    player.gets_verdict("Matched")
    row = player.result.get_by_role("row", name="board")
    expect(row.get_by_role("cell")).to_have_text(["0x807654321"] * 2)
    expect(player.fact("Wallet")).to_have_text("Altered nothing")
    expect(player.fact("Board")).to_have_text("Has not changed since")
    player.audit()
    with page.expect_download() as download:
        player.press("Download record")
    download.value.save_as(tmp_path / "record.json")
    verified = shiftora("verify", tmp_path / "record.json", "--json").json
    assert (verified["verdict"], verified["transaction_hash"]) == ("matched", hash_)

    player.press("Close")
    expect(player.tile(5)).to_have_accessible_name("Tile 5, row 2, column 2, slides down")
    page.keyboard.press("ArrowLeft")
    player.write(wallet)
    player.hears("Solved on chain in 2 moves.")
    player.open_history()
    player.sees("3 events, replayed through the rules.")
    player.audit()
    player.press("Slide tile 5, in cell 7 Matched")
    expect(player.fact("Board")).to_have_text("Has moved on since")


def test_sudoku_is_started_played_undone_and_redone(player, wallet, page):
    player.go("Sudoku")
    player.press("Start a round")
    player.paste("4" + "0" * 80)
    player.press("Start")
    player.hears("not worth its gas: it has more than one solution")
    player.paste(HARD)
    player.press("Start")
    player.write(wallet)

    player.sees("Round 1, move 0")
    player.place(1, 2, 4)
    player.hears("4 at row 1, column 2 repeats the one at row 1, column 1")
    expect(player.front.get_by_role("button")).to_have_text(["Close"])
    player.press("Close")
    player.place(1, 2, 1)
    player.press("Submit")
    wallet.approve()
    player.sees("its row 0, col 1 is row 1, column 2 on the board")
    player.press("Close")

    player.press("Undo")
    expect(player.review.get_by_role("heading")).to_have_text("Undo 1 at row 1, column 2")
    player.write(wallet)
    expect(player.cell(1, 2)).to_have_accessible_name("row 1, column 2: empty")
    player.press("Redo")
    expect(player.review.get_by_role("heading")).to_have_text("Redo 1 at row 1, column 2")
    player.write(wallet)
    expect(player.cell(1, 2)).to_have_accessible_name("row 1, column 2: 1, move")
    player.open_history()
    player.sees("4 events, replayed through the rules.")
    player.audit()

    player.press("Hint", "Show the digit", "Review it")
    expect(player.review.get_by_role("heading")).to_contain_text("Place ")
    page.keyboard.press("Escape")
    player.press("0. The start")
    expect(player.review.get_by_role("heading")).to_have_text("Undo 1 at row 1, column 2")
    page.keyboard.press("Escape")
    player.place(1, 3, 9)
    player.sees("This leaves the board with no solution.")
    page.keyboard.press("Escape")
    player.place(1, 2, 1)
    player.sees("This changes nothing on the board.")
    page.keyboard.press("Escape")

    page.get_by_role("link", name="Sudoku").first.click()
    player.new_game(EASY)
    player.press("Commit on chain")
    player.sees("This replaces the Sudoku in play, with its 1 placed digit")


def test_newcomer_commits_a_practice_game_with_the_development_account(local_url, page):
    page.goto(f"{local_url}/#sudoku")
    player = Player(page)
    player.new_game(HARD)
    player.place(1, 2, 1)
    player.press("Commit on chain")
    player.sees("ready to commit: connect a wallet")
    player.sees("Its key is public")
    player.press("Use the development account", "Review it")

    player.hears("The digits follow, with a review of their own.")
    player.audit()
    player.press("Submit", "Next: the digits")
    expect(player.review.get_by_role("heading")).to_have_text("Place 8 digits in one batch")
    expect(player.button("Submit")).to_be_enabled()
    player.button("Submit").dblclick()
    player.sees("Matched")
    page.keyboard.press("Escape")

    player.open_history()
    player.sees("2 events, replayed through the rules.")
    expect(page.get_by_role("gridcell", name=", move")).to_have_count(8)
    assert shiftora("sudoku", "show", "--json").json["moves"] == 1
    page.go_back()
    player.press("Commit on chain")
    player.hears("already shows this grid")
    expect(page.locator("#chain-commit")).to_be_empty()


def test_commit_waits_in_sight_for_another_write_and_between_its_own_two(
    player, wallet, node, page
):
    node("evm_setAutomine", False)
    player.press("Start a round", "Submit")
    wallet.approve()
    player.gets_verdict("Pending")
    player.press("Close")
    page.get_by_role("link", name="Sudoku").first.click()
    player.new_game(HARD)
    player.place(7, 1, 8)
    expect(player.button("Commit on chain")).to_be_disabled()
    player.press("Undo", "Commit on chain")
    player.hears("ready to commit once another write has ended")
    player.audit()

    node("evm_mine")
    node("evm_setAutomine", True)
    player.press("Review it")
    player.write(wallet)
    page.reload()
    player.hears("half committed")
    player.press("Review the digits")
    player.write(wallet)
    expect(page.locator("#chain-commit")).to_be_empty()


def test_commit_that_is_pending_is_not_called_ready(player, wallet, node, page):
    node("evm_setAutomine", False)
    page.get_by_role("link", name="Sudoku").first.click()
    player.new_game(HARD)
    player.press("Commit on chain", "Submit")
    wallet.approve()
    player.press("Stop waiting")
    player.hears("is being committed")
    player.press("Disconnect")
    player.hears("is being committed")


def test_waiting_commit_can_be_dismissed(chain_url, page):
    page.goto(f"{chain_url}/#sudoku")
    player = Player(page)
    player.new_game(HARD)
    player.press("Commit on chain", "Dismiss")
    page.reload()
    player.sees("Connect a wallet to see its board.")
    expect(page.locator("#chain-commit")).to_be_empty()


def test_double_click_sends_once_and_never_submits_an_unread_review(player, wallet, node):
    player.press("Start a round")
    expect(player.button("Submit")).to_be_enabled()
    player.button("Submit").hover()  # as if it had appeared under the first half of a double click
    player.page.mouse.down(click_count=2)
    player.page.mouse.up(click_count=2)
    expect(player.button("Submit")).to_be_enabled()
    assert player.page.locator("#review-notice").inner_text() == ""

    player.button("Submit").evaluate("(button) => { button.click(); button.click(); }")
    wallet.approve()
    player.gets_verdict("Matched")

    assert wallet.asked.count("eth_sendTransaction") == 1
    assert node.nonce(PLAYER) == 1


def test_write_stored_by_version_1_still_opens(chain_url, page):
    stored = json.loads(Path(__file__).with_name("write-v1.json").read_text())
    ours, digest = (
        page.request.get(f"{chain_url}/deployment").json()["id"],
        stored["review"]["digest"],
    )
    store(page, f"write.{ours}.{digest}", stored)
    store(page, f"write.{ours}.newer", {"unknown": "shape"}, version=3)
    store(page, "write.another.finished", stored)
    store(page, "write.another.pending", stored | {"outcome": None})
    page.route("**/chain/outcome", lambda route: route.abort())
    page.goto(f"{chain_url}/#chain")
    player = Player(page)

    player.press("Reset the tiles Matched")
    expect(player.fact("Transaction")).to_have_text(stored["flight"]["hash"])
    player.hears("This is the last answer.")
    keys = page.evaluate("Object.keys(localStorage)")
    kept = {key.rpartition(".")[2] for key in keys if key.startswith("shiftora.write.")}
    assert kept == {digest, "newer", "pending"}


def test_open_write_stored_by_version_1_is_followed_to_its_verdict(local_url, page):
    stored = json.loads(Path(__file__).with_name("write-v1.json").read_text())
    ours = page.request.get(f"{local_url}/deployment").json()["id"]
    key = f"write.{ours}.{stored['review']['digest']}"
    store(page, key, stored | {"outcome": None, "flight": {}, "seen": False})
    sent = shiftora("tiles", "reset", "--yes", "--json").json["transaction_hash"]
    page.goto(f"{local_url}/#chain")
    player = Player(page)

    player.press("Reset the tiles Matched")
    expect(player.fact("Transaction")).to_have_text(sent)
    kept = json.loads(page.evaluate("(key) => localStorage[key]", f"shiftora.{key}"))
    assert (kept["version"], kept["value"]["review"]) == (2, stored["review"])
    assert kept["value"]["account"] == stored["review"]["account"]
