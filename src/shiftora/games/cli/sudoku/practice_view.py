"""One practice game at the terminal: a line in, a board or an answer out."""

import re
from collections.abc import Iterator

import click
from anyio.from_thread import BlockingPortal
from rich.console import Console

from shiftora.cli.views.terminal import err, plain
from shiftora.errors import BadInput, NotKnownYet, Refused, ShiftoraError
from shiftora.games.practice import Practice, PracticeGame
from shiftora.games.practice.board import Cascade, Status
from shiftora.games.practice.moves import ERASE
from shiftora.games.sudoku.drawing import sudoku_board
from shiftora.games.sudoku.grid import ROWS, cell_name
from shiftora.text import plural

STATES = {
    Status.IN_PROGRESS: "in progress",
    Status.SOLVED: "solved",
    Status.CONTRADICTED: "contradicted",
}
_HELP = """\
ROW COLUMN DIGIT         place a digit, counting from 1: 5 3 7, 537 or r5c3=7
                         (over one of your own, this corrects it)
erase ROW COLUMN         take one of your digits away, and keep the others
candidates [ROW COLUMN]  of every empty cell, or of one
hint                     the next digit, and the reason for it
undo, redo, goto N       step through the history; position 0 is the givens
history, show            list the moves; draw the board
quit                     the game is already saved"""
_LONGEST_LINE = 10_000
_SHORT = {
    "c": "candidates",
    "e": "erase",
    "h": "hint",
    "u": "undo",
    "r": "redo",
    "q": "quit",
    "?": "help",
}


class PracticeTerminal:
    def __init__(
        self, games: Practice, portal: BlockingPortal, game: PracticeGame, console: Console
    ) -> None:
        self.game = game
        self._games = games
        self._call = portal.call
        self._print = console.print
        self._input = click.get_text_stream("stdin", errors="replace")

    def play(self) -> None:
        """Obey lines until `quit` or the end of the input. A mistake costs only its own line."""
        saved = self.game.saved
        self._print(f"Game {saved.id}, deductions {'on' if saved.deductions else 'off'}.")
        self._show()
        if self.game.cascades[0].deductions and self.game.cascades[0].state is Status.SOLVED:
            self._print("Deductions alone solve this one. To play it, add --no-deductions.")
        self._print("Type ROW COLUMN DIGIT, candidates, hint, undo, help or quit.")
        for words in self._commands():
            try:
                self._obey(words)
            except ShiftoraError as error:
                if isinstance(error, NotKnownYet) and not self._input.isatty():
                    raise  # the rest of a script counts on this line
                err.print(f"error: {plain(str(error))}")

    def _commands(self) -> Iterator[list[str]]:
        while True:
            try:
                if self._input.isatty():
                    err.print("> ", end="")
                line = self._input.readline(_LONGEST_LINE + 1)
            except KeyboardInterrupt:
                err.print()
                return
            if len(line) > _LONGEST_LINE:
                raise BadInput(f"a line of over {_LONGEST_LINE:,} characters is not a command")
            words = [_SHORT.get(word, word) for word in _words(line)]
            if not line or words in (["quit"], ["exit"]):
                return
            if words:
                yield words

    def _obey(self, words: list[str]) -> None:
        # The page or another terminal may have moved in this game since the last line.
        self.game = self._call(self._games.game, self.game.saved.id)
        history = self.game.saved.history
        match words:
            case ["help"]:
                self._print(_HELP)
            case ["show"]:
                self._show()
            case ["history"]:
                self._history()
            case ["hint"]:
                self._print(self._call(self._games.hint, self.game.saved.id).text)
            case ["candidates"]:
                self._print(_candidate_grid(self.game.latest))
            case ["candidates", *place]:
                self._candidates(*_digits(place, "ROW COLUMN"))
            case ["undo"] if history.position == 0:
                raise Refused("there is no move to undo")
            case ["undo"]:
                self._goto(history.position - 1)
            case ["redo"] if history.position == len(history.moves):
                raise Refused("there is no move to redo")
            case ["redo"]:
                self._goto(history.position + 1)
            case ["goto", number] if re.fullmatch("[0-9]{1,9}", number):
                self._goto(int(number))
            case ["goto", *_]:
                raise BadInput(f"goto takes a position from 0 to {len(history.moves)}")
            case ["erase", *place]:
                row, column = _digits(place, "ROW COLUMN")
                self._move(row, column, ERASE)
            case ["place", *move]:
                self._move(*_digits(move, "ROW COLUMN DIGIT"))
            case [first, *_] if first.isdigit():
                self._move(*_digits(words, "ROW COLUMN DIGIT"))
            case _:
                raise BadInput(f"{' '.join(words)[:40]!r} is not a command; help lists them")

    def _move(self, row: int, column: int, digit: int) -> None:
        cell = ROWS[row - 1][column - 1]
        self.game, accepted = self._call(self._games.move, self.game.saved.id, cell, digit, True)
        if not accepted:
            held = f"already holds {digit}" if digit else "is empty"
            return self._print(f"Unchanged: {cell_name(cell)} {held}.")
        what = self._describe(self.game.saved.history.position)
        self._print(f"Placed {what}." if digit else f"{what.capitalize()}.")
        return self._show()

    def _goto(self, position: int) -> None:
        self.game = self._call(self._games.goto, self.game.saved.id, position)
        self._show()

    def _show(self) -> None:
        """The board, with what the latest cascade placed in brackets."""
        saved, played, latest = self.game.saved, self.game.played, self.game.latest
        before = played[-2].grid if len(played) > 1 else saved.givens
        self._print(sudoku_board(latest.grid, saved.givens, before))
        position = f"Position {saved.history.position} of {len(saved.history.moves)}"
        if latest.contradiction is not None:
            self._print(f"{position}: contradicted, {latest.contradiction}.")
            self._print("Type hint to find the wrong digit, or undo to go back.")
        elif latest.state is Status.SOLVED:
            self._print(f"{position}: solved.")
        else:
            self._print(f"{position}: {latest.grid.count(0)} of 81 cells to go.")

    def _history(self) -> None:
        for position in range(len(self.game.cascades)):
            mark = ">" if position == self.game.saved.history.position else " "
            self._print(f"{mark} {position:>2}  {self._describe(position)}")

    def _describe(self, position: int) -> str:
        what, count = "the givens", self.game.cascades[0].deductions
        if position:
            cell, digit, replaces, dropped, count = self.game.effect(position)
            what = f"{digit or f'erased {replaces}'} at {cell_name(cell)}"
            if digit and replaces:
                what += f" in place of {replaces}"
            if dropped:
                cells = " and ".join(cell_name(cell) for cell, _ in dropped)
                what += f", which drops the {digit} at {cells}"
        return f"{what}, with {plural(count, 'deduction')}" if count else what

    def _candidates(self, row: int, column: int) -> None:
        cell, latest = ROWS[row - 1][column - 1], self.game.latest
        left = " ".join(map(str, latest.candidates(cell))) or "none"
        held = latest.grid[cell]
        self._print(f"{cell_name(cell)} holds {held}" if held else f"{cell_name(cell)}: {left}")


def _words(line: str) -> list[str]:
    """Solvers write a cell as r5c3, and a placement as r5c3=7."""
    return re.sub(r"\br(\d+) ?c(\d+)", r"\1 \2", re.sub("[,=]", " ", line.lower())).split()


def _digits(words: list[str], form: str) -> list[int]:
    """Digits typed apart, or all run together."""
    digits = list(words[0]) if len(words) == 1 else words
    if len(digits) != len(form.split()) or not all(re.fullmatch("[1-9]", d) for d in digits):
        raise BadInput(f"type {form}, each from 1 to 9")
    return [int(digit) for digit in digits]


def _candidate_grid(cascade: Cascade) -> str:
    """Each cell as three lines of three, with a filled cell's digit alone at the centre."""

    def part(cell: int, line: int) -> str:
        if cascade.grid[cell]:
            return f" {cascade.grid[cell]} " if line == 1 else "   "
        digits = range(3 * line + 1, 3 * line + 4)
        return "".join(str(d) if d in cascade.candidates(cell) else "." for d in digits)

    def across(label: object, parts: list[str], bar: str = "|") -> str:
        boxes = (f" {'  '.join(parts[start : start + 3])} {bar}" for start in (0, 3, 6))
        return f"{label} {bar}{''.join(boxes)}".rstrip()

    rule = "  +" + f"{'-' * 15}+" * 3
    lines = [across(" ", [f" {column} " for column in range(1, 10)], bar=" ")]
    for row, cells in enumerate(ROWS):
        lines.append(across(" ", ["   "] * 9) if row % 3 else rule)
        for line in range(3):
            lines.append(across(row + 1 if line == 1 else " ", [part(c, line) for c in cells]))
    return "\n".join([*lines, rule])
