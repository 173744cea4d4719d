"""The commands that the games add to `shiftora`. `--help` reads this, so keep it light."""

from shiftora.games import GAMES

JOBS = {
    "Test on a local chain": {
        "rehearse": ("games.cli.rehearse:rehearse", "Run the whole job on an ephemeral chain."),
    },
    "Verify receipts and events": {
        "history": ("games.cli.history:history", "Replay a wallet's events against the rules."),
    },
    "Play the games": {
        "serve": ("games.cli.serve:serve", "Serve the page and the REST API on loopback."),
        **{game: (f"games.cli.groups:{game}", summary) for game, summary in GAMES.items()},
    },
}
