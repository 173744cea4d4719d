"""`shiftora speed-up` and `shiftora cancel`."""

from pathlib import Path

import click
from rich.text import Text

from shiftora.cli.options import network as options
from shiftora.cli.options.writing import Dialogue, signed_option
from shiftora.cli.views.outline import fee_cap
from shiftora.cli.views.terminal import err, facts, json_option, plain, print_json, say
from shiftora.evidence.cost import ether
from shiftora.rpc.fees import FeeChoice
from shiftora.rpc.flight import Wait
from shiftora.workflows.connect import find_node
from shiftora.workflows.send.export import as_requests
from shiftora.workflows.send.replacement import Replacement, replace_pending, unsigned_replacement
from shiftora.workflows.send.runner import Runner
from shiftora.workflows.store.records import reserve_record
from shiftora.workflows.wallets import Wallet


def _command(name: str, help_: str) -> click.Command:
    cancel = name == "cancel"

    @click.command(name, help=help_)
    @options.rpc_option
    @options.wallet_options
    @options.sender_option("With no signer, only print the unsigned replacement for this wallet.")
    @signed_option
    @options.out_option("RECORD", "Where the record goes.")
    @options.yes_option
    @options.fee_options
    @options.wait_options(Wait.timeout, sends=True)
    @json_option
    def command(
        rpc: str | None,
        wallet: Wallet,
        sender: str | None,
        signed: Path | None,
        path: Path | None,
        yes: bool,
        fees: FeeChoice,
        wait: Wait,
        as_json: bool,
    ) -> None:
        node = find_node(rpc)
        if sender and not (wallet.named or signed):
            planned = unsigned_replacement(node, sender, cancel, fees, wait)
            err.print(_shown(planned))
            say(f"Nothing was sent. Sign this, then: shiftora {name} --signed FILE")
            print_json(as_requests(sender, [planned.new]))
            return
        reserve_record(path)
        runner = Runner(node, wallet.signatory(node, sender, signed), wait, say=say)
        dialogue, approved = Dialogue(yes, path, as_json), []

        def approve(planned: Replacement) -> None:
            dialogue.console.print(_shown(planned))
            dialogue.ask()
            approved.append(planned)

        outcome = replace_pending(runner, cancel, fees, approve, dialogue.report, path)
        status = outcome.exit_status
        if not outcome.settled:
            say("Until this is settled, the command that first sent it resumes it.")
        elif approved[0].cancels:  # To be replaced is what was asked for.
            status = int(outcome.finding.verdict != "replaced")
            say("Too late: the transaction was mined first." if status else "It is cancelled.")
        if outcome.settled and outcome.finding.verdict != "replaced":
            say("The command that first sent it will give this verdict, and send nothing new.")
        click.get_current_context().exit(status)

    return command


def _shown(planned: Replacement) -> Text:
    entry, new = planned.entry, planned.new
    heading = f"{'Cancel' if planned.cancels else 'Speed up'}: {plain(planned.title)}"
    rows = [
        ("wallet", f"{entry.flight.sender}, nonce {new.nonce}, on chain {new.chain_id}"),
        ("in place of", entry.flight.hashes[-1]),
        (
            "sends",
            "an empty transaction to the wallet itself" if planned.cancels else "the same call",
        ),
        ("old fee cap", fee_cap(planned.old.fee_cap)),
        ("fee cap", fee_cap(new.fee_cap)),
        ("worst cost", ether(planned.worst_cost)),
        ("signing hash", new.signing_hash),
        *(("warning", warning) for warning in planned.warnings),
    ]
    return Text.assemble((heading, "bold"), "\n", facts(rows))


_TERMS = """Nodes take a replacement only if its fee cap and its tip are each a tenth higher.
By default each rises by an eighth, or to the going rate if that is more."""

speed_up = _command(
    "speed-up",
    f"""Send the wallet's pending transaction again, at a higher fee.

{_TERMS} After speeding up a step of a release, run `deploy` again.""",
)
cancel = _command(
    "cancel",
    f"""Take the nonce of the wallet's pending transaction with an empty one.

{_TERMS} If the first one is mined after all, you get its verdict, and exit 1.""",
)
