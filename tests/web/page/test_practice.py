"""Both puzzles in a browser, on a server with no deployment."""

import re

import pytest
from playwright.sync_api import expect

from tests.games.samples import candidates_of, rows, text
from tests.web.page.player import CONTRACT_BOARD, EASY, HARD, SOLUTION, Player, store

pytestmark = pytest.mark.xdist_group(__name__)


def test_tiles_slide_by_click_and_by_arrow_keys_until_solved(tiles, page):
    tiles.tile(1).click()
    tiles.hears("Only a tile beside the space can slide.")
    tiles.tile(6).click()
    tiles.hears("Slid tile 6 left.")
    page.keyboard.press("ArrowLeft")
    tiles.hears("No tile can slide left.")
    tiles.press("Hint")
    tiles.hears("Slide tile 6 right. The goal is 3 moves away.")
    tiles.audit()

    page.reload()
    expect(page.locator("#tiles-moves")).to_have_text("1")
    for arrow in ("Right", "Up", "Left"):  # faster than the server answers
        page.keyboard.press(f"Arrow{arrow}")
    tiles.hears("Solved in 4 moves: 2 would do.")
    tiles.audit()

    tiles.press("Undo")
    expect(page.locator("#tiles-moves")).to_have_text("3")
    tiles.press("Start over")
    expect(tiles.tile(5)).to_have_accessible_name("Tile 5, row 3, column 2, slides up")


def test_following_hints_solves_a_scramble_the_shortest_way(offline_url, page):
    store(page, "tiles", {"boards": [CONTRACT_BOARD], "shortest": 2}, version=3)
    page.goto(offline_url)
    player = Player(page)
    player.hears("The goal is 10 moves away.")  # the game of a newer version was not opened

    page.get_by_label("New scramble").select_option("4")
    player.press("Scramble")
    for left in (4, 3, 2, 1):
        player.press("Hint")
        player.hears(re.compile(f"^Slide tile .* {left} moves? away"))
        page.locator("#tiles-board [data-hint]").click()
    player.hears("Solved in 4 moves: there is no shorter way.")


@pytest.mark.parametrize(("motion", "moves"), [("no-preference", True), ("reduce", False)])
def test_tiles_glide_and_cascades_spread_unless_motion_is_reduced(tiles, page, motion, moves):
    page.emulate_media(reduced_motion=motion)
    page.evaluate("""() => {
        window.glides = 0;
        const animate = Element.prototype.animate;
        Element.prototype.animate = function (...all) { glides++; animate.apply(this, all); };
    }""")
    tiles.tile(5).click()
    tiles.hears("Slid tile 5 up.")
    assert page.evaluate("glides") == moves

    tiles.go("Sudoku")
    tiles.sees("Think for free")
    assert page.evaluate("scrollY") == 0
    tiles.new_game(HARD)
    tiles.place(1, 2, 1)
    tiles.hears("Placed 1 at row 1, column 2, and 4 deductions followed.")
    delays = page.locator(".arriving").evaluate_all(
        """(digits) => digits.map((digit) => getComputedStyle(digit))
            .filter((style) => style.animationName !== "none").map((s) => s.animationDelay)"""
    )
    assert set(delays) == ({"0s", "0.16s", "0.32s"} if moves else set())


def test_givens_moves_and_deductions_differ_in_name_and_shape(sudoku, page):
    sudoku.audit()
    sudoku.new_game(HARD)
    sudoku.holds(1, 2, "empty$")
    assert sudoku.marks(1, 2) == ""
    page.get_by_label("Show candidates").check()
    sudoku.holds(1, 2, "empty, candidates 1 6 7 9$")
    assert sudoku.marks(1, 2) == "1679"
    sudoku.place(1, 2, 1)

    shapes = set()
    for column, name in ((1, "4, given"), (2, "1, move"), (3, "7, deduction")):
        cell = sudoku.cell(1, column)
        expect(cell).to_have_accessible_name(f"row 1, column {column}: {name}")
        shapes.add(
            cell.locator(".digit").evaluate(
                "(d) => getComputedStyle(d).fontStyle + getComputedStyle(d, '::after').content"
            )
        )
    assert len(shapes) == 3
    sudoku.audit()

    page.get_by_label("Show candidates").uncheck()
    expect(page.locator(".marks > :visible")).to_have_count(0)


def test_history_jumps_and_a_new_move_drops_the_tail(sudoku, page):
    sudoku.new_game(HARD)
    sudoku.place(1, 2, 1)
    sudoku.cell(1, 4).click()
    sudoku.press("Place 3")
    page.keyboard.press("ArrowDown")
    expect(sudoku.cell(2, 4)).to_be_focused()
    history = page.get_by_role("list", name="History").get_by_role("button")
    expect(history).to_contain_text(["The start", "column 2 4 deductions", "column 4 1 deduction"])

    history.first.click()
    expect(sudoku.cell(1, 2)).to_have_accessible_name(re.compile("empty"))
    sudoku.hears("Redo brings back the 2 later moves, but a new digit drops them.")
    expect(sudoku.button("Undo")).to_be_disabled()
    sudoku.press("Redo")
    expect(history.nth(1)).to_have_attribute("aria-current", "step")
    expect(history.last).to_contain_text("(undone)")

    sudoku.place(1, 5, 6)
    expect(history).to_contain_text(["The start", "1 at row 1, column 2", "6 at row 1, column 5"])
    expect(sudoku.button("Redo")).to_be_disabled()


def test_contradiction_is_shown_where_it_is_with_a_way_back(sudoku, page):
    sudoku.new_game(HARD)
    sudoku.place(1, 2, 4)
    sudoku.hears("4 is not a candidate at row 1, column 2")
    sudoku.place(7, 1, 8)

    sudoku.hears("Contradiction: 5 has no place left in row 7.")
    marked = page.get_by_role("gridcell", name="contradiction")
    expect(marked).to_have_count(9)
    expect(marked.and_(page.get_by_role("gridcell", name="row 7,"))).to_have_count(9)
    sudoku.audit()

    sudoku.cell(9, 9).click()
    sudoku.press("Find the mistake")
    expect(sudoku.cell(7, 1)).to_have_attribute("aria-selected", "true")
    expect(sudoku.cell(7, 1)).to_be_focused()
    sudoku.press("Undo")
    expect(marked).to_have_count(0)


def test_hint_gives_a_digit_or_the_way_out_of_a_dead_end(sudoku):
    sudoku.new_game(HARD, deductions=False)
    sudoku.place(1, 2, 9)
    sudoku.place(9, 9, 3)
    sudoku.press("Hint")
    sudoku.hears("the 9 at row 1, column 2 is wrong. Correct that digit, or undo 2 moves.")
    choices = sudoku.page.locator("#sudoku-notice").get_by_role("button")
    expect(choices).to_have_text(["Erase it", "Undo 2 moves"])
    sudoku.press("Undo 2 moves", "Hint", "Show the digit", "Place it")
    sudoku.hears("Placed ")


def test_a_game_is_played_to_the_end_by_keyboard_alone(sudoku, page):
    keys = page.keyboard
    sudoku.button("New game").focus()
    for key in ("Enter", "ArrowRight", "Tab"):
        keys.press(key)
    keys.insert_text("0" + SOLUTION[1:80] + "0")
    for key in ("Tab", "Tab", "Tab", "Enter"):
        keys.press(key)
    expect(sudoku.cell(1, 1)).to_be_focused()

    for key in ("ArrowUp", "4", "End", "ArrowDown"):
        keys.press(key)
    expect(sudoku.cell(2, 9)).to_be_focused()
    keys.press("Control+End")
    keys.press("2")
    sudoku.hears("Solved in 2 moves.")
    for key in ("Backspace", "5", "Control+z"):  # a solved grid takes only the undo
        keys.press(key)
    sudoku.hears("At move 1 of 2.")
    keys.press("Control+Shift+z")
    sudoku.hears("Solved in 2 moves.")


def test_games_are_generated_or_started_empty_and_then_saved(sudoku, page):
    sudoku.press("New game")
    page.get_by_label("Difficulty").select_option("easy")
    sudoku.press("Start")
    expect(page.get_by_role("gridcell", name="given")).to_have_count(36)
    expect(page.get_by_role("gridcell", name="deduction")).to_have_count(0)

    sudoku.press("New game")
    page.get_by_role("radio", name="Empty").check()
    sudoku.press("Start")
    expect(page.get_by_role("gridcell", name="empty")).to_have_count(81)
    sudoku.place(5, 5, 5)
    sudoku.hears("Placed 5")

    page.reload()
    expect(sudoku.cell(5, 5)).to_have_accessible_name("row 5, column 5: 5, move")
    page.get_by_role("link", name="Easy, 0 of 45 cells").click()
    expect(page.get_by_role("gridcell", name="given")).to_have_count(36)


def test_uploaded_collection_in_utf16_asks_which_puzzle(sudoku, page):
    sudoku.press("New game")
    page.get_by_role("radio", name="Upload").check()
    sudoku.press("Start")
    sudoku.hears("Choose a file first.")
    content = f"{HARD}\r\n{EASY}\r\n".encode("utf-16")
    page.get_by_label("Puzzle file").set_input_files(
        {"name": "two.sdm", "mimeType": "text/plain", "buffer": content}
    )
    sudoku.press("Start")
    sudoku.hears("a collection of 2 puzzles")
    sudoku.audit()

    preview = page.locator("#puzzle-preview").get_by_role("img")
    expect(preview).to_have_accessible_name(re.compile("^Row by row: 4 empty"))
    page.get_by_label("Puzzle number").fill("2")
    expect(preview).to_have_accessible_name(re.compile("^Row by row: empty empty 3"))
    sudoku.sees("32 givens. One solution.")
    page.get_by_label("Fill in deductions").check()
    sudoku.press("Start")
    sudoku.hears("Solved by deductions alone.")
    sudoku.press("Play it without them")
    expect(page.get_by_role("gridcell", name="empty")).to_have_count(EASY.count("0"))


def test_bad_puzzle_text_is_explained_and_kept(sudoku, page):
    sudoku.press("New game")
    for pasted, words in (
        (HARD[:80], "this has 80"),
        ("44" + HARD[2:], "its givens conflict"),
        ("0" * 300_000, "over the limit of 256 KiB"),
    ):
        sudoku.paste(pasted)
        sudoku.press("Start")
        sudoku.hears(words)
        assert page.get_by_role("textbox").input_value() == pasted


def test_unknown_game_and_silent_server_get_plain_messages(sudoku, page, offline_url):
    page.goto(f"{offline_url}/#sudoku/nothing")
    sudoku.hears("nothing")

    page.context.set_offline(True)
    sudoku.press("Deal a puzzle")
    sudoku.hears("The server did not answer.")
    page.context.set_offline(False)
    sudoku.hears("The server is back")
    expect(page.get_by_text("did not answer")).to_have_count(0)
    sudoku.press("Deal a puzzle")
    sudoku.hears("Choose a cell")


def test_a_forum_post_is_pasted_whole(sudoku):
    wrapped = f"[code]{HARD[:60]}\n{HARD[60:]}[/code]"
    sudoku.new_game(text("Stuck on this:", wrapped, *rows(HARD), *candidates_of(HARD)))
    sudoku.holds(1, 7, "8, given")
