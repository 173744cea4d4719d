"""Each game's group of commands, such as `shiftora tiles`."""

import click

from shiftora.cli.main import LazyGroup, Table
from shiftora.games import GAMES

OWN_COMMANDS: dict[str, Table] = {
    "tiles": {
        "show": (
            "games.cli.tiles.show:show",
            "Show a wallet's board and its distance to the goal.",
        ),
        "solve": ("games.cli.tiles.offline:solve", "Find a shortest solution."),
        "practice": ("games.cli.tiles.offline:practice", "Play in the terminal, with no chain."),
    },
    "sudoku": {
        "start": ("games.cli.sudoku.play:start", "Start a round on chain."),
        "commit": ("games.cli.sudoku.play:commit", "Put a practice game's grid on chain."),
        "hint": ("games.cli.sudoku.hint:hint", "Give the next digit, and the reason for it."),
        "check": ("games.cli.sudoku.files:check", "Count each puzzle's solutions."),
        "solve": ("games.cli.sudoku.files:solve", "Solve each puzzle in a file."),
        "generate": ("games.cli.sudoku.files:generate", "Make puzzles with exactly one solution."),
        "practice": ("games.cli.sudoku.practice:practice", "Play in the terminal, with no chain."),
    },
}
"""What a game has beyond the commands that `game.py` derives from its intents."""


class GameGroup(LazyGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list({**self._derived(), **self.commands})

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return self.commands.get(name) or self._derived().get(name)

    def _derived(self) -> dict[str, click.Command]:
        from shiftora.games.cli.game import commands_of

        return commands_of(str(self.name))


def __getattr__(game: str) -> GameGroup:
    if game not in GAMES:
        raise AttributeError(game)
    return GameGroup(game, OWN_COMMANDS.get(game, {}), help=GAMES[game])
