"""Practice as it really goes: typos, two tabs, reloads, old games and a slow server."""

import os
import re
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from shiftora.games.practice.store import FILE_NAME
from tests.practice import reference
from tests.web.page.player import EASY, HARD, SOLUTION

pytestmark = pytest.mark.xdist_group(__name__)

RIGHT_MOVES = [(c // 9 + 1, c % 9 + 1, int(SOLUTION[c])) for c in range(81) if EASY[c] == "0"]
A_GAME = re.compile(r"/games/\w+$")


def history(player):
    return player.page.get_by_role("list", name="History").get_by_role("button")


def play_elsewhere(page, moves):
    game = page.url.replace("#sudoku", "games")
    for row, column, digit in moves:
        assert page.request.put(f"{game}/cells/{row}/{column}", data={"digit": digit}).ok


def right_moves_that_fit(grid):
    """Those that a player could go on to make before a mistake in `grid` shows."""
    moves = []
    for row, column, digit in RIGHT_MOVES:
        cell = 9 * row + column - 10
        after = [*grid[:cell], digit, *grid[cell + 1 :]]
        if digit in reference.candidates(grid, cell) and not reference.survey(after)[1]:
            grid = after
            moves.append((row, column, digit))
    return moves


def test_a_puzzle_starts_with_deductions_off_and_the_choice_is_remembered(sudoku, page):
    cascade = page.get_by_label("Fill in deductions")
    sudoku.press("Deal a puzzle")
    sudoku.hears("Choose a cell")
    expect(page.get_by_role("gridcell", name="deduction")).to_have_count(0)

    sudoku.press("New game")
    for difficulty in ("easy", "expert"):
        page.get_by_label("Difficulty").select_option(difficulty)
        expect(cascade).not_to_be_checked()
    page.get_by_role("radio", name="Empty").check()
    expect(cascade).to_be_checked()
    sudoku.paste(EASY)
    sudoku.press("Start")
    expect(page.get_by_role("gridcell", name="empty")).to_have_count(EASY.count("0"))

    sudoku.press("New game")
    cascade.check()
    page.reload()
    sudoku.press("New game")
    expect(page.get_by_label("Difficulty")).to_have_value("expert")
    page.get_by_label("Difficulty").select_option("easy")
    expect(cascade).to_be_checked()
    expect(cascade).to_have_accessible_description(re.compile("forced digit is placed for you"))


def test_a_hint_shows_where_a_pair_is_and_then_the_digit(sudoku, page):
    pair = "216300004387104005459706103873900401194030007562471839045010306021003048038047012"
    sudoku.new_game(pair, deductions=False)
    sudoku.press("Hint")
    sudoku.hears(re.compile(r"^Look for a pair in row 7\.Show the digit$"))
    expect(page.locator("[data-pattern]")).to_have_count(2)
    for column in (1, 8):
        expect(sudoku.cell(7, column)).to_have_attribute("data-pattern", "true")
    expect(page.locator("[data-hint]")).to_have_count(0)

    page.keyboard.press("h")
    sudoku.hears("can hold only 7 and 9")
    expect(sudoku.page.locator("#sudoku-notice")).to_be_in_viewport(ratio=0.99)
    sudoku.audit()
    sudoku.press("Place it")
    sudoku.holds(8, 5, "9, move")
    expect(page.locator("[data-pattern], [data-hint]")).to_have_count(0)


def test_a_typo_found_many_moves_later_costs_one_cell(sudoku, page):
    sudoku.new_game(EASY, deductions=False)
    sudoku.place(1, 1, 5)
    sudoku.hears("Placed 5")
    play_elsewhere(page, right_moves_that_fit([5, *map(int, EASY[1:])])[:25])
    moves = page.get_by_role("gridcell", name=", move")
    expect(moves).to_have_count(26)

    sudoku.cell(9, 9).click()
    sudoku.press("Hint")
    sudoku.hears("the 5 at row 1, column 1 is wrong")
    page.keyboard.press("4")  # the hint has chosen the cell
    sudoku.hears("Placed 4 at row 1, column 1 in place of 5.")
    expect(moves).to_have_count(26)

    page.keyboard.press("Backspace")
    sudoku.hears("Erased 4 at row 1, column 1.")
    expect(moves).to_have_count(25)
    expect(history(sudoku).last).to_contain_text("Erased 4")
    sudoku.press("Undo", "Undo")
    sudoku.holds(1, 1, "5, move")
    sudoku.press("Hint", "Erase it")
    sudoku.holds(1, 1, "empty")


def test_a_correction_names_the_move_that_it_drops_and_leaves_a_contradiction(sudoku):
    sudoku.new_game("0" * 81, deductions=False)
    for column in range(1, 9):
        sudoku.place(1, column, column)
    sudoku.place(5, 9, 9)
    sudoku.hears("Contradiction")
    sudoku.press("Erase")
    sudoku.hears("Erased 9")

    sudoku.place(1, 1, 2)
    sudoku.hears("Your 2 at row 1, column 2 clashed with it")
    sudoku.press("Undo")
    sudoku.holds(1, 2, "2, move")

    sudoku.press("Erase", "Place 2")  # the same correction in two steps
    sudoku.hears("Your 2 at row 1, column 2 clashed with it")


def test_two_tabs_follow_one_game_and_a_stale_write_changes_nothing(sudoku, page):
    sudoku.new_game(EASY, deductions=False)
    other = sudoku.another_tab()
    other.place(*RIGHT_MOVES[0])
    sudoku.holds(1, 1, "4, move")

    seen = page.request.get(page.url.replace("#sudoku", "games"))
    page.route(A_GAME, lambda route: route.fulfill(response=seen))  # this tab falls behind
    play_elsewhere(page, RIGHT_MOVES[1:11])
    sudoku.press("Undo")
    sudoku.hears("Nothing was done")
    page.unroute(A_GAME)
    for tab in (sudoku, other):
        expect(history(tab).nth(11)).to_have_attribute("aria-current", "step")


def test_a_saved_game_shows_its_progress_and_is_deleted_only_when_confirmed(sudoku, page):
    sudoku.new_game(HARD)
    sudoku.new_game(EASY, deductions=False)
    sudoku.place(1, 1, 4)
    other = sudoku.another_tab()
    other.hears("Choose a cell")

    sudoku.button("Delete Easy, 1 of 49 cells").dblclick()
    expect(sudoku.button("Keep")).to_be_focused()
    sudoku.audit()
    sudoku.press("Delete")
    for tab in (sudoku, other):
        tab.hears("The game was deleted.")
        expect(tab.page.locator("#saved-games a")).to_have_text([re.compile("^4.*Hard, ")])
    page.reload()
    sudoku.holds(1, 1, "4, given")


def test_only_the_saved_games_that_show_are_fetched(sudoku, page, offline_url):
    for _ in range(8):
        page.request.post(f"{offline_url}/games")
    with page.expect_response(re.compile(r"/games\?limit=6")):
        page.reload()
    expect(page.locator("#saved-games a")).to_have_count(5)
    sudoku.press("Show more")
    expect(page.locator("#saved-games a")).to_have_count(8)


def test_a_reload_reopens_the_open_game_and_the_arrows_reach_it(sudoku, page, offline_url):
    sudoku.new_game(EASY, deductions=False)
    sudoku.go("Tiles")
    page.request.post(f"{offline_url}/games")  # now the last one played
    page.reload()
    sudoku.go("Sudoku")
    sudoku.holds(1, 3, "3, given")

    page.reload()
    sudoku.holds(1, 3, "3, given")
    page.keyboard.press("ArrowDown")
    expect(sudoku.cell(2, 1)).to_be_focused()


def test_a_damaged_game_is_explained_and_can_be_deleted(sudoku, page, home):
    sudoku.new_game(EASY, deductions=False)
    play_elsewhere(page, RIGHT_MOVES[:3])
    with closing(sqlite3.connect(home / FILE_NAME)) as db, db:
        db.execute("DELETE FROM entries WHERE number = 2")
    sudoku.place(*RIGHT_MOVES[3])
    sudoku.hears("is damaged: entry 2 is missing")
    page.reload()
    sudoku.press("Delete it")
    sudoku.hears("The game was deleted.")


def test_a_file_corrected_on_disk_is_asked_for_again(sudoku, page, tmp_path):
    file = tmp_path / "puzzle.txt"
    file.write_text(EASY[:80])
    sudoku.press("New game")
    page.get_by_role("radio", name="Upload").check()
    page.get_by_label("Puzzle file").set_input_files(file)
    sudoku.press("Start")
    sudoku.hears("this has 80")

    file.write_text(EASY)
    os.utime(file, (0, 10**9))
    sudoku.press("Start")
    sudoku.hears("puzzle.txt has changed or gone since you chose it")
    page.get_by_label("Puzzle file").set_input_files(file)
    sudoku.press("Start")
    sudoku.holds(1, 3, "3, given")


def test_a_slow_move_shows_that_the_page_is_waiting(sudoku, page):
    sudoku.new_game(EASY, deductions=False)
    held = []
    page.route("**/cells/**", lambda route: held.append(route))
    sudoku.place(1, 1, 4)
    sudoku.hears("Waiting for the server")
    expect(page.locator("#sudoku-grid")).to_have_attribute("aria-busy", "true")
    held[0].continue_()
    sudoku.hears("Placed 4")
    expect(page.locator("[aria-busy]")).to_have_count(0)


def test_two_tabs_play_one_game_of_tiles(tiles, page):
    other = tiles.another_tab()
    other.tile(6).click()
    expect(page.locator("#tiles-moves")).to_have_text("1")
    tiles.tile(3).click()
    for tab in (tiles, other):
        expect(tab.page.locator("#tiles-moves")).to_have_text("2")


def test_space_after_a_scramble_loses_nothing_and_a_scramble_can_be_taken_back(tiles, page):
    tiles.press("Scramble")
    tiles.hears("The goal is 10 moves away.")
    page.keyboard.press("Space")
    tiles.button("Scramble").focus()
    page.keyboard.press(
        f"Arrow{page.locator('[data-slides]').first.get_attribute('data-slides').title()}"
    )
    tiles.hears("Slid tile")
    page.keyboard.press("Space")
    tiles.press("Hint")
    tiles.hears("Slide tile")
    expect(page.locator("#tiles-moves")).to_have_text("1")

    tiles.button("Scramble").dblclick()
    expect(page.locator("#tiles-moves")).to_have_text("0")
    tiles.press("Hint")
    tiles.hears("Slide tile")  # so both scrambles are done
    page.reload()
    tiles.press("Bring the last game back")
    tiles.hears("Back in the game")
    expect(page.locator("#tiles-moves")).to_have_text("1")


def test_a_failed_request_on_reload_keeps_the_game_of_tiles(tiles, page):
    tiles.tile(6).click()
    tiles.hears("Slid tile 6")
    page.route("**/tiles/1*", lambda route: route.abort(), times=1)
    page.reload()
    tiles.press("Try again")
    expect(page.locator("#tiles-moves")).to_have_text("1")
