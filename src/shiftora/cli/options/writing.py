"""The terminal's side of a write: its flags, the question before signing, and the verdict."""

import functools
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
from rich.console import Console

from shiftora.cli.options import network as options
from shiftora.cli.views.markdown import markdown_of
from shiftora.cli.views.outcome import show
from shiftora.cli.views.plan import show_plan
from shiftora.cli.views.terminal import (
    confirm,
    err,
    json_option,
    out,
    print_json,
    say,
    scan_progress,
)
from shiftora.errors import BadInput, Refused
from shiftora.evidence.plan import LIFETIME, MAX_LIFETIME
from shiftora.rpc.fees import FeeChoice
from shiftora.rpc.flight import Wait
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.connect import connect
from shiftora.workflows.deployment import Deployment
from shiftora.workflows.predict.prediction import Choices
from shiftora.workflows.predict.proposal import Proposal
from shiftora.workflows.predict.request import Request
from shiftora.workflows.predict.review import review
from shiftora.workflows.send.runner import Runner
from shiftora.workflows.send.write import Writer
from shiftora.workflows.store import documents
from shiftora.workflows.store.address_book import read_book
from shiftora.workflows.store.records import reserve_record
from shiftora.workflows.wallets import Wallet

UNSENT = {"verdict": None, "transaction_hash": None, "sent": False, "resumed": False}

signed_option = click.option(
    "--signed",
    type=options.PATH,
    metavar="FILE",
    help="Transactions that were signed elsewhere, in hex, one a line. It takes the key's place.",
)
address_book_option = click.option(
    "--address-book",
    "book",
    type=options.PATH,
    callback=lambda _ctx, _param, path: read_book(path),
    metavar="FILE",
    help='Names and ABIs of others\' contracts, as {"USDC": {"address": "0x…", "abi": [...]}}. '
    "`abi` may be a path from the book's folder, to an ABI or an artifact. A name is up to 64 "
    "ASCII characters, and must not look like another contract's.",
)


@dataclass(frozen=True)
class Dialogue:
    """The talk with the user around a write."""

    yes: bool
    path: Path | None
    as_json: bool

    @property
    def console(self) -> Console:
        return err if self.as_json else out

    def writer(self, runner: Runner, fees: FeeChoice) -> Writer:
        def approve(reviewed: Proposal, warnings: list[str]) -> None:
            show_plan(self.console, reviewed, runner.node.host, warnings)
            self.ask()

        return Writer(runner, approve, self._deliver, fees, self.path)

    def ask(self) -> None:
        if not (self.yes or confirm("Sign and send?")):
            raise Refused("not approved, so nothing was sent; --yes approves without asking")

    def report(self, outcome: Outcome) -> None:
        if self.as_json:
            print_json(outcome.as_json())
        else:
            show(outcome)

    def _deliver(self, outcome: Outcome, last: bool) -> None:
        if last:
            self.report(outcome)
        else:
            show(outcome, self.console)
        if not outcome.settled:
            say("Run the same command again to resume; it will sign nothing new.")
            say(
                "If it is stuck, `shiftora speed-up` raises its fee and `shiftora cancel` drops it."
            )


@dataclass(frozen=True)
class WriteFlags:
    rpc: str | None
    manifest: Path | None
    wallet: Wallet
    sender: str | None
    valid_for: int | None
    markdown: Path | None
    fees: FeeChoice
    wait: Wait
    dialogue: Dialogue
    needs_manifest: bool = True

    @functools.cached_property
    def deployment(self) -> Deployment:
        return connect(self.rpc, self.manifest, optional=not self.needs_manifest)

    @property
    def only_reviews(self) -> bool:
        return bool(self.sender and self.dialogue.path and not self.wallet.named)

    def write(self, request: Request) -> None:
        path = self.dialogue.path
        if self.sender and path and self.only_reviews:
            self._save(self.sender, request, path)
            return
        if self.valid_for or self.markdown:
            flag = "--valid-for" if self.valid_for else "--markdown"
            raise BadInput(f"{flag} is for a saved review: pass --sender and --out, and no signer")
        reserve_record(path)
        deployment = self.deployment
        # The password comes first, so that typing it takes none of a review's time.
        signer = self.wallet.signatory(deployment.node, self.sender)
        runner = Runner(deployment.node, signer, self.wait, say=say, contracts=deployment.contracts)
        outcome = self.dialogue.writer(runner, self.fees).write(deployment, request)
        click.get_current_context().exit(outcome.exit_status)

    def _save(self, account: str, request: Request, path: Path) -> None:
        documents.reserve("review", path)
        choices = Choices(self.fees, lambda it: say(f"Warning: {it}"), self.valid_for)
        reviewed = review(self.deployment, account, request, choices)
        documents.save(reviewed.plan, path)
        if self.markdown:
            documents.save_markdown(markdown_of(reviewed), self.markdown)
        if self.dialogue.as_json:
            answer = UNSENT | {"review": reviewed.plan.as_json()} | reviewed.summary
            print_json(answer | {"predicted_by": reviewed.plan.steps[0].predicted_by})
        else:
            show_plan(out, reviewed, self.deployment.node.host)
        words = ["submit", str(path), *["--deployment", str(self.manifest)] * bool(self.manifest)]
        if reviewed.plan.sender_is_contract:
            words = ["export", str(path), "--format", "safe", "--out", "batch.json"]
        say(f"Nothing was sent. To send it: shiftora {shlex.join(words)}")


def write_options(command: options.Command) -> options.Command:
    """Passes `flags`."""

    @options.rpc_option
    @options.deployment_option
    @options.wallet_options
    @options.sender_option("With --out and no signer, only save a review for this wallet.")
    @options.out_option("FILE", "Where the record goes, or the review if it is only saved.")
    @click.option(
        "--valid-for",
        type=click.IntRange(1, MAX_LIFETIME),
        metavar="SECONDS",
        help=f"How long a saved review lasts, up to a week. [default: {LIFETIME}]",
    )
    @options.markdown_option
    @options.yes_option
    @options.fee_options
    @options.wait_options(Wait.timeout, sends=True)
    @json_option
    @functools.wraps(command)
    def run(yes: bool, path: Path | None, as_json: bool, **rest: Any) -> None:
        names = ("rpc", "manifest", "wallet", "sender", "valid_for", "markdown", "fees", "wait")
        given = {name: rest.pop(name) for name in names}
        with scan_progress():
            command(WriteFlags(**given, dialogue=Dialogue(yes, path, as_json)), **rest)

    return run
