"""The page as a person uses it: by the names and roles that a screen reader would give."""

import json
import re

from playwright.sync_api import expect

from tests.support.browser import accessibility_faults

# Singles place some of its digits, and then stall.
HARD = "400000805030000000000700000020000060000080400000010000000603070500200000104000000"
# Singles finish it.
EASY = "003020600900305001001806400008102900700000008006708200002609500800203009005010300"
SOLUTION = "483921657967345821251876493548132976729564138136798245372689514814253769695417382"
CONTRACT_BOARD = "123406758"
# Of a grid or its picture, all rows but the first and those that mark something.
PLAIN_ROWS = """
    .grid > :nth-child(n + 2):not(:has([data-contradiction], [data-pattern], [data-hint])),
    .nine > :nth-child(n + 10):not([data-changed])"""


def store(page, key, value, version=1):
    """Leave something in the browser's storage, as an earlier visit would have."""
    stored = json.dumps({"version": version, "value": value})
    page.add_init_script(f"localStorage['shiftora.{key}'] ??= {json.dumps(stored)}")


class Player:
    def __init__(self, page):
        self.page = page
        self.review, self.result = page.locator("#review"), page.locator("#result")

    @property
    def front(self):
        """The open dialog, or else the page."""
        return self.page.locator("dialog[open], body:not(:has(dialog[open])) > main")

    def button(self, name):
        return self.front.get_by_role("button", name=name, exact=isinstance(name, str))

    def press(self, *names):
        for name in names:
            self.button(name).click()

    def tile(self, number):
        return self.button(re.compile(f"^Tile {number},"))

    def cell(self, row, column):
        # By its attributes, as working out the names of 162 cells for each look is slow.
        label = f"row {row}, column {column}:"
        return self.page.locator(f"[role=gridcell][aria-label^='{label}']:visible")

    def place(self, row, column, digit):
        self.cell(row, column).click()
        self.page.keyboard.press(str(digit))

    def paste(self, text):
        self.page.get_by_role("radio", name="Paste").check()
        self.page.get_by_role("textbox").fill(text)

    def new_game(self, puzzle, deductions=True):
        self.press("New game")
        self.paste(puzzle)
        self.page.get_by_label("Fill in deductions").set_checked(deductions)
        self.press("Start")
        expect(self.page.locator("#puzzle")).to_be_hidden()

    def marks(self, row, column):
        """The small digits that show in a cell."""
        shown = self.cell(row, column).locator(".marks > :visible")
        return "".join(shown.evaluate_all("(marks) => marks.map((mark) => mark.dataset.digit)"))

    def another_tab(self):
        page = self.page.context.new_page()
        page.goto(self.page.url)
        return Player(page)

    def holds(self, row, column, what):
        expect(self.cell(row, column)).to_have_accessible_name(re.compile(f": {what}"))

    def go(self, view):
        """The page follows a link a moment after the click."""
        link = self.page.get_by_role("link", name=view, exact=True).last
        link.click()
        expect(link).to_have_attribute("aria-current", "page")

    def hears(self, words):
        """The words are in a live region in front."""
        expect(self.front.get_by_role("status").filter(has_text=words).first).to_be_visible()

    def sees(self, words):
        expect(self.front.get_by_text(words).locator("visible=true").first).to_be_visible()

    def gets_verdict(self, verdict):
        expect(self.result.locator(".verdict strong")).to_have_text(verdict)
        expect(self.result).to_be_visible()

    def fact(self, label):
        return self.front.locator(f"dt:text-is('{label}') + dd")

    def write(self, wallet=None):
        """Submit the open review, see it match, and close the result."""
        self.press("Submit")
        if wallet:
            wallet.approve()
        self.gets_verdict("Matched")
        self.press("Close")

    def start_sudoku(self, puzzle, wallet=None):
        self.go("Sudoku")
        self.press("Start a round")
        self.paste(puzzle)
        self.press("Start")
        self.write(wallet)
        self.hears("Choose a cell")

    def open_history(self):
        self.page.get_by_text("Wallet history").click()

    def audit(self):
        """The page as it stands is accessible, and fits a small phone."""
        faults = accessibility_faults(self.page, [PLAIN_ROWS])
        assert not faults, "\n".join(faults)
        size = self.page.viewport_size
        self.page.set_viewport_size({"width": 360, "height": 740})
        overflowing = """[document.documentElement, ...document.querySelectorAll("dialog[open]")]
            .filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.tagName)"""
        assert not self.page.evaluate(overflowing), "it scrolls sideways at 360 pixels"
        self.page.set_viewport_size(size)
