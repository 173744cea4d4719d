"""What a control changes comes into sight on a phone, and within reach of the keyboard."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.page.player import EASY, HARD, Player

pytestmark = pytest.mark.xdist_group(__name__)


@pytest.fixture
def phone(offline_url, page):
    page.set_viewport_size({"width": 360, "height": 560})
    page.goto(offline_url)
    return Player(page)


def tap_from_below(control):
    """With the control at the top of the screen, so that the board above it is out of sight."""
    control.evaluate("(control) => control.scrollIntoView()")
    control.click()


def test_a_hint_and_a_scramble_bring_the_tiles_into_sight(phone, page):
    phone.hears("The goal is")
    for name in ("Hint", "Scramble"):
        tap_from_below(phone.button(name))
        expect(page.locator("#tiles-board")).to_be_in_viewport(ratio=0.99)


def test_a_hint_and_a_saved_game_bring_the_grid_into_sight(phone, page):
    phone.go("Sudoku")
    phone.new_game(HARD)
    phone.new_game(HARD, deductions=False)
    for control in (phone.button("Hint"), page.locator("#saved-games a").nth(1)):
        tap_from_below(control)
        expect(page.locator("#sudoku-grid")).to_be_in_viewport(ratio=0.99)


def fits_a_phone_either_way_up(player, board, *buttons):
    page = player.page
    notice = page.locator(".pad:visible > .notice")
    for width, height in ((360, 640), (640, 360), (844, 390)):
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate("scrollTo(0, 0)")
        for part in (page.locator(board), notice, *map(player.button, buttons)):
            expect(part).to_be_in_viewport(ratio=0.99)
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_practice_board_and_all_that_plays_it_fit_one_small_screen(phone):
    phone.hears("The goal is")
    fits_a_phone_either_way_up(phone, "#tiles-board", "Hint", "Undo", "Start over")
    phone.go("Sudoku")
    phone.new_game(HARD)
    tools = ("Undo", "Redo", "Erase", "Notes", "Hint", "Place 9", "Pause")
    fits_a_phone_either_way_up(phone, "#sudoku-grid", *tools)


def test_a_board_on_chain_and_all_that_plays_it_fit_one_small_screen(player, wallet):
    player.press("Start a round")
    player.write(wallet)
    fits_a_phone_either_way_up(player, "#chain-tiles-board", "Hint", "New round")
    player.start_sudoku(HARD, wallet)
    fits_a_phone_either_way_up(player, "#chain-sudoku-grid", "Undo", "Redo", "Hint", "Place 9")


def test_a_commit_leads_to_the_top_of_the_chain_view(phone, page, chain_url):
    page.goto(chain_url)
    phone.go("Sudoku")
    phone.new_game(HARD)
    tap_from_below(phone.button("Commit on chain"))
    expect(page.get_by_role("heading", name="Wallet")).to_be_in_viewport()


def test_arrow_keys_slide_right_after_the_first_round_starts(player, wallet, page):
    player.press("Start a round")
    player.write(wallet)
    player.hears("Choose a tile")
    page.keyboard.press("ArrowUp")
    expect(player.review.get_by_role("heading", name="Slide tile 5")).to_be_visible()


def test_arrow_keys_reach_the_grid_on_chain_after_a_sheet_and_a_reload(player, wallet, page):
    player.start_sudoku(HARD, wallet)
    player.press(re.compile("Matched$"), "Close")
    page.keyboard.press("ArrowDown")
    expect(player.cell(2, 2)).to_be_focused()

    page.reload()
    player.hears("Choose a cell")
    page.keyboard.press("ArrowDown")
    expect(player.cell(2, 2)).to_be_focused()


def test_the_digits_of_a_review_can_be_read_on_a_phone(player, page):
    page.set_viewport_size({"width": 360, "height": 740})
    player.go("Sudoku")
    player.press("Start a round")
    player.paste(HARD)
    player.press("Start")
    digit = player.review.locator("[data-given]").first
    assert digit.evaluate("(digit) => parseFloat(getComputedStyle(digit).fontSize)") >= 12


def test_a_hint_on_chain_can_be_read_on_a_laptop_without_scrolling(player, wallet, page):
    page.set_viewport_size({"width": 1280, "height": 720})
    player.start_sudoku(HARD, wallet)
    player.press("Hint", "Show the digit")
    expect(player.button("Review it")).to_be_visible()
    expect(page.locator("#chain-notice")).to_be_in_viewport(ratio=0.5)


def test_typing_replaces_the_suggested_puzzle_number(phone, page):
    phone.go("Sudoku")
    phone.press("New game")
    phone.paste(f"{HARD}\n{EASY}")
    phone.press("Start")
    phone.hears("collection of 2 puzzles")
    page.keyboard.press("2")
    expect(page.get_by_label("Puzzle number")).to_have_value("2")
