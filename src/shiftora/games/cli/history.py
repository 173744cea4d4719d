"""`shiftora history`."""

from pathlib import Path

import click

from shiftora.cli.options import network as options
from shiftora.cli.views.terminal import json_option, plain, print_json, scan_progress
from shiftora.games.replay.history import History
from shiftora.games.replay.history import history as read_history
from shiftora.text import plural
from shiftora.workflows.connect import connect


@click.command()
@click.argument("account", callback=options.address)
@options.rpc_option
@options.deployment_option
@click.option(
    "--from-block",
    type=click.IntRange(min=0),
    metavar="N",
    help="Leave out what came before this block. [default: back to the wallet's first event]",
)
@json_option
def history(
    account: str, rpc: str | None, manifest: Path | None, from_block: int | None, as_json: bool
) -> None:
    """Replay ACCOUNT's events through the rules, and compare the result with the contracts.

    Exits 1 at a gap or a divergence, or if a contract is not its build's. Logs are read backwards,
    as far as the wallet's first event.

    A reset does not say how many moves came before it, so the state just before it is read too.
    If the node no longer has that, the round is listed as not checked. With --from-block, such a
    node's replay starts at the next round.

    --json gives `consistent`, `problem`, `not_checked`, `account`, `block` and `from_block`; the
    `rounds`, each with `game`, `round`, `moves` and `solved`; the `events`, with those and `event`,
    `action`, `title`, `block`, `transaction_index`, `log_index` and `transaction_hash`; and for
    `sudoku`, its `position` and `placements`.
    """
    deployment = connect(rpc, manifest)
    with scan_progress():
        found = read_history(deployment, account, from_block)
    if as_json:
        print_json(found.as_json())
    else:
        click.echo("\n".join(_lines(found)))
    click.get_current_context().exit(found.problem is not None)


def _lines(found: History) -> list[str]:
    rounds = {
        (last.game, last.round): [
            f"{last.game} round {last.round}: {plural(last.moves, 'move')}"
            + ", solved" * last.solved
        ]
        for last in found.rounds()
    }
    for step in found.steps:
        rounds[step.game, step.round].append(
            f"  move {step.moves:<4} block {step.block:<8} {step.transaction_hash}  {step.title}"
        )
    lines = [line for lines in rounds.values() for line in lines]
    for name, (position, placements) in found.positions().items():
        if placements:
            lines.append(f"{found.games[name].contract} is at position {position} of {placements}")
    lines += [plain(f"not checked: {what}") for what in found.not_checked]
    count = plural(len(found.steps), "event")
    closing = f"consistent: replaying {count} gives the contracts' state at block {found.block}"
    return [*lines, plain(found.problem or closing)]
