"""The terminal's side of a write: its flags, the question before signing, and the verdict."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from shiftora.cli.options import network as options
from shiftora.cli.views.outcome import report
from shiftora.cli.views.review import show_review
from shiftora.cli.views.terminal import confirm, err, json_option, out, plain, print_json
from shiftora.errors import Refused
from shiftora.evidence.record import Record
from shiftora.evidence.review import Review
from shiftora.games.game import Intent
from shiftora.rpc.fees import FeeChoice
from shiftora.rpc.flight import Wait
from shiftora.workflows import documents
from shiftora.workflows.connect import connect
from shiftora.workflows.deployment import Deployment
from shiftora.workflows.verify.outcome import Outcome
from shiftora.workflows.wallets import Wallet
from shiftora.workflows.write.review import review
from shiftora.workflows.write.sender import Sender
from shiftora.workflows.write.workflow import Writer


@dataclass(frozen=True)
class Dialogue:
    """The talk with the user around a write."""

    yes: bool
    path: Path | None
    as_json: bool

    def writer(self, sender: Sender, fees: FeeChoice) -> Writer:
        approve = functools.partial(self._approve, sender.node.host)
        return Writer(sender, approve, self._deliver, fees)

    def _approve(self, host: str, reviewed: Review) -> None:
        show_review(err if self.as_json else out, reviewed, host)
        if not (self.yes or confirm("Sign and send?")):
            raise Refused("not approved, so nothing was sent; --yes approves without asking")

    def _deliver(self, outcome: Outcome, last: bool) -> None:
        if not outcome.settled:
            err.print("Run the same command again to resume; it will sign nothing new.")
        if last:
            report(outcome, self.path, self.as_json)
        else:
            report(outcome, None, as_json=False, console=err if self.as_json else out)


@dataclass(frozen=True)
class WriteFlags:
    rpc: str | None
    manifest: Path | None
    wallet: Wallet
    sender: str | None
    fees: FeeChoice
    wait: Wait
    dialogue: Dialogue

    @property
    def only_reviews(self) -> bool:
        return bool(self.sender and self.dialogue.path and not self.wallet.named)

    def write(self, intent: Intent) -> None:
        path = self.dialogue.path
        if self.sender and path and self.only_reviews:
            documents.reserve(Review, path)
            self._save(connect(self.rpc, self.manifest), self.sender, intent, path)
            return
        if path:
            documents.reserve(Record, path)
        deployment = connect(self.rpc, self.manifest)
        # The password comes first, so that typing it takes none of a review's time.
        signer = self.wallet.signer(deployment.node, self.sender)
        signer.require_is(self.sender or signer.address, "--sender")
        sender = Sender(deployment.node, signer, self.wait, say=err.print)
        outcome = self.dialogue.writer(sender, self.fees).write(deployment, intent)
        click.get_current_context().exit(outcome.exit_status)

    def _save(self, deployment: Deployment, account: str, intent: Intent, path: Path) -> None:
        reviewed = review(deployment, account, intent, self.fees)
        documents.save(reviewed, path)
        if self.dialogue.as_json:
            print_json({"verdict": None, "transaction_hash": None, "review": reviewed.as_json()})
        else:
            show_review(out, reviewed, deployment.node.host)
        err.print(plain(f"Nothing was sent. To send it: shiftora submit {path}"))


def write_options(command: options.Command) -> options.Command:
    """Passes `flags`."""

    @options.rpc_option
    @options.deployment_option
    @options.wallet_options
    @options.sender_option("With --out and no signer, only save a review for this wallet.")
    @options.out_option("FILE", "Where the record goes, or the review if it is only saved.")
    @options.yes_option
    @options.fee_options
    @options.wait_options(Wait.timeout)
    @json_option
    @functools.wraps(command)
    def run(yes: bool, path: Path | None, as_json: bool, **rest: Any) -> None:
        given = {n: rest.pop(n) for n in ("rpc", "manifest", "wallet", "sender", "fees", "wait")}
        command(WriteFlags(**given, dialogue=Dialogue(yes, path, as_json)), **rest)

    return run
