"""The games. Each is a package here whose `game` module has a `GAME`, and one line below."""

GAMES = {
    "tiles": "Play and solve the sliding puzzle.",
    "sudoku": "Play, check, solve and generate Sudoku.",
}
