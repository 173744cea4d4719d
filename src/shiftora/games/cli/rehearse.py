"""`shiftora rehearse`."""

from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.text import Text

from shiftora.cli.options.network import PATH
from shiftora.cli.views.outcome import verdict_line
from shiftora.cli.views.plan import show_plan
from shiftora.cli.views.terminal import err, facts, json_option, out, plain, print_json
from shiftora.evidence.manifest import Manifest
from shiftora.games import rehearsal
from shiftora.games.cli.options.puzzle import index_option
from shiftora.games.rehearsal import Scene, TurnedDown, Wrote
from shiftora.games.replay.history import History
from shiftora.games.sudoku.game import rehearsal_of
from shiftora.games.sudoku.puzzles import load_puzzle
from shiftora.workflows.predict.proposal import Proposal


@click.command()
@click.option("--puzzle", metavar="FILE", help="The Sudoku to play. [default: a built-in one]")
@index_option
@click.option(
    "--out",
    "folder",
    type=PATH,
    default="rehearsal",
    show_default=True,
    metavar="DIR",
    help="Where the preview, the manifest and the records go.",
)
@json_option
def rehearse(puzzle: str | None, index: int | None, folder: Path, as_json: bool) -> None:
    """Preview, deploy and play both games on an ephemeral chain, verifying every write."""
    scripts = {} if puzzle is None else {"sudoku": rehearsal_of(load_puzzle(puzzle, index))}
    scenes = []
    for scene in rehearsal.rehearse(folder, scripts):
        _show(err if as_json else out, scene)
        scenes.append(scene)
    writes = [scene.outcome for scene in scenes if isinstance(scene, Wrote)]
    if as_json:
        summary: dict[str, Any] = {
            "verdict": "matched",  # anything else has raised
            "out": str(folder),
            "writes": [outcome.as_json() for outcome in writes],
            "refusals": [scene._asdict() for scene in scenes if isinstance(scene, TurnedDown)],
        }
        return print_json(summary)
    out.print(plain(f"All {len(writes)} writes matched. The evidence is in {folder}; to recheck:"))
    return out.print(plain(f"  shiftora verify {writes[-1].saved_at}"))


def _show(console: Console, scene: Scene) -> None:
    match scene:
        case Proposal():
            show_plan(console, scene, "the embedded chain")
        case Manifest(contracts=contracts):
            console.print(
                Text("Deployed from that preview; the code matches byte for byte", "bold")
            )
            console.print(facts((name, at.address) for name, at in contracts.items()))
        case Wrote(name, outcome) if outcome.mined:
            step, gas = outcome.plan.steps[0], outcome.mined.receipt.gas_used
            console.print(Text.assemble((name, "bold"), f": {outcome.directory.title(step)}"))
            if narrator := outcome.directory.narrator_of(step):
                console.print(narrator.drawing(step))
            console.print(verdict_line(*outcome.finding).append(f" ({gas:,} gas)"))
        case TurnedDown(name, refusal):
            console.print(Text(name, "bold"))
            console.print(Text.assemble(("refused before signing", "bold yellow"), f": {refusal}"))
        case History(steps=steps):
            console.print(Text("History", "bold"))
            console.print(f"Replaying all {len(steps)} events gives the contracts' state.")
    console.print()
