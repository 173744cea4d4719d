"""A slip of the thumb, or a slow answer, loses nothing and does nothing that was not meant."""

import re
import time

import pytest
from playwright.sync_api import expect

from tests.web.page.player import EASY, HARD, Player

pytestmark = pytest.mark.xdist_group(__name__)

# A 7 at row 2, column 3 is a contradiction.
TIGHT = "634207901210000000800000204900300460002060090050070800008009600000010570020000100"


class Thumb:
    """Each touch is stamped with its time, so that a busy machine makes no double tap slow."""

    def __init__(self, page):
        page.set_viewport_size({"width": 360, "height": 640})
        self.browser = page.context.new_cdp_session(page)
        self.browser.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
        self.time = time.time()

    def tap(self, control, after=1):
        control.scroll_into_view_if_needed()
        box = control.bounding_box()
        self.point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        self.tap_again(after)

    def tap_again(self, after=0.25):
        self.time += after
        for kind, points in (("touchStart", [self.point]), ("touchEnd", [])):
            touch = {"type": kind, "touchPoints": points, "timestamp": self.time}
            self.browser.send("Input.dispatchTouchEvent", touch)


@pytest.fixture
def thumb(page):
    return Thumb(page)


def clicks_of(page):
    """The list of what has been clicked, as far as the page lets a click through."""
    return page.evaluate_handle("""() => {
        const clicked = [];
        addEventListener("click", ({ target }) => {
            const control = target.closest("button, a, input");
            if (control) clicked.push(control.ariaLabel ?? control.textContent);
        });
        return clicked;
    }""")


def hold(page, method, path):
    """Keep the next such request waiting. The function that is returned waits until it has come."""
    held = []

    def keep_first(route):
        if held or route.request.method != method:
            route.continue_()
        else:
            held.append(route)

    def arrived():
        while not held:
            page.wait_for_timeout(10)
        return held[0]

    page.route(path, keep_first)
    return arrived


def release(page, route):
    with page.expect_request_finished(lambda request: request == route.request):
        route.continue_()


def test_digits_that_a_correction_drops_are_named_even_in_a_contradiction(sudoku):
    sudoku.new_game(TIGHT, deductions=False)
    for move in ((2, 3, 5), (3, 2, 7), (2, 7, 7), (2, 3, 7)):
        sudoku.place(*move)
    sudoku.hears(re.compile("Your 7 at row 3, column 2 and your 7 at row 2, column 7 .*Contradic"))

    sudoku.press("Undo")
    sudoku.holds(3, 2, "7, move")
    sudoku.holds(2, 7, "7, move")


def test_second_tap_does_not_land_on_what_the_first_one_brought(sudoku, thumb, page):
    clicked = clicks_of(page)
    thumb.tap(sudoku.button("New game"))
    thumb.tap(sudoku.button("Start"))
    sudoku.hears("Choose a cell")
    thumb.tap_again()
    thumb.tap(sudoku.button("Hint"))
    for pressed, next_offer in (("Hint", "Show the digit"), ("Show the digit", "Place it")):
        expect(sudoku.button(next_offer), f"after {pressed}").to_be_visible()
        thumb.tap_again()
        thumb.tap(sudoku.button(next_offer))
    sudoku.hears("Placed")
    thumb.tap_again()
    thumb.tap(sudoku.button("Undo"))

    sudoku.hears("Back at the start")
    expected = ["New game", "Start", "Hint", "Show the digit", "Place it", "Undo"]
    assert [name for name in clicked.json_value() if name] == expected


def test_quick_taps_count_on_undo_and_on_neighbours_but_toggle_nothing_twice(sudoku, thumb, page):
    sudoku.new_game(EASY, deductions=False)
    sudoku.place(1, 1, 4)
    sudoku.place(1, 2, 8)
    sudoku.hears("Placed 8")
    thumb.tap(sudoku.button("Undo"))
    thumb.tap_again()
    sudoku.hears("Back at the start")

    thumb.tap(sudoku.button("Notes"))
    thumb.tap_again()
    thumb.tap(sudoku.button("Note 7"))
    thumb.tap_again()
    thumb.tap(sudoku.button("Note 8"), after=0.1)
    sudoku.hears("Notes at row 1, column 2: 7 8.")

    thumb.tap(page.get_by_text("Show candidates"))
    expect(page.get_by_label("Show candidates")).to_be_checked()


def test_double_click_brings_the_last_game_back_once(tiles, page):
    tiles.tile(4).click()
    tiles.hears("Slid tile 4")
    tiles.press("Scramble")
    tiles.hears("The goal is")
    tiles.button(re.compile("slides")).first.click()
    tiles.hears("Slid tile")
    clicked = clicks_of(page)

    tiles.button("Bring the last game back").dblclick()
    assert clicked.json_value() == ["Bring the last game back"]
    expect(page.locator("#tiles-shortest")).to_have_text("2")


@pytest.mark.parametrize(
    ("method", "path", "key"), [("PUT", "cells/*/*", "1"), ("GET", "hint", "h")]
)
def test_late_answer_and_the_input_behind_it_stay_out_of_a_new_game(
    sudoku, page, method, path, key
):
    sudoku.new_game(HARD, deductions=False)
    arrived = hold(page, method, f"**/games/*/{path}")
    page.keyboard.press(key)
    slow = arrived()
    sudoku.place(1, 2, 7)  # it waits its turn, and would fit the next game too

    sudoku.new_game(EASY, deductions=False)
    sudoku.place(1, 1, 4)  # the new game does not wait for the old one
    sudoku.hears("Placed 4")
    release(page, slow)
    sudoku.place(1, 4, 9)
    sudoku.holds(1, 4, "9, move")
    sudoku.holds(1, 3, "3, given")
    sudoku.holds(1, 2, "empty")
    expect(page.locator("[data-pattern]")).to_have_count(0)


def test_game_that_comes_late_leaves_another_view_alone(sudoku, page):
    arrived = hold(page, "POST", "**/games")
    sudoku.press("Deal a puzzle")
    slow = arrived()
    sudoku.go("Tiles")
    release(page, slow)
    expect(page.locator("#sudoku-notice")).to_contain_text("Choose a cell")
    assert page.url.endswith("#tiles")


def test_game_that_comes_after_cancel_is_not_opened(sudoku, page):
    sudoku.new_game(HARD, deductions=False)
    arrived = hold(page, "POST", "**/games")
    sudoku.press("New game")
    sudoku.paste(EASY)
    sudoku.press("Start")
    slow = arrived()
    sudoku.press("Cancel")
    release(page, slow)
    expect(page.locator("#saved-games li")).to_have_count(2)
    sudoku.holds(1, 1, "4, given")


def test_first_hint_after_a_restart_or_a_pause_only_points(sudoku):
    sudoku.new_game(EASY, deductions=False)
    sudoku.press("Hint")
    expect(sudoku.button("Show the digit")).to_be_visible()
    sudoku.press("Pause", "Resume", "Hint")
    expect(sudoku.button("Show the digit")).to_be_visible()

    sudoku.place(1, 1, 4)
    sudoku.hears("Placed 4")
    sudoku.press("Restart")
    sudoku.hears("Started again")
    sudoku.press("Hint")
    expect(sudoku.button("Show the digit")).to_be_visible()


def test_two_tabs_agree_on_the_choices_and_the_saved_games(sudoku, page):
    sudoku.new_game(HARD, deductions=False)
    other = sudoku.another_tab()
    other.page.get_by_label("Show candidates").check()
    expect(page.get_by_label("Show candidates")).to_be_checked()
    sudoku.holds(1, 2, "empty, candidates")

    other.new_game(EASY, deductions=False)
    expect(page.locator("#saved-games li")).to_have_count(2)
    other.place(1, 1, 4)
    sudoku.sees("1 of 49 cells")


def test_server_that_fails_is_not_called_silent(sudoku, page):
    page.route("**/games", lambda route: route.fulfill(status=500, body="Internal Server Error"))
    sudoku.press("Deal a puzzle")
    sudoku.hears("The server failed with status 500")


def test_scramble_choice_outlives_a_reload(offline_url, page):
    page.goto(offline_url)
    Player(page).hears("The goal is")
    page.get_by_label("New scramble").select_option("22")
    page.reload()
    expect(page.get_by_label("New scramble")).to_have_value("22")


def test_wrapped_paste_that_lost_a_cell_is_counted_whole(sudoku):
    sudoku.press("New game")
    sudoku.paste(f"{HARD[:50]}\n{HARD[51:]}")
    sudoku.press("Start")
    sudoku.hears("these wrapped lines have 80 together")
