"""What every write command does: review, ask, send and verify; or only save the review."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from shiftora.cli.options import network as options
from shiftora.cli.views.terminal import confirm, err, json_option, out, plain, print_json
from shiftora.cli.views.write import show_outcome, show_review
from shiftora.errors import Refused, ShiftoraError
from shiftora.evidence.record import Record
from shiftora.evidence.review import Review
from shiftora.rpc.flight import Wait
from shiftora.workflows import documents
from shiftora.workflows.connect import connect
from shiftora.workflows.verify.outcome import Outcome
from shiftora.workflows.wallets import Wallet
from shiftora.workflows.write.intents import Intent
from shiftora.workflows.write.review import review
from shiftora.workflows.write.sender import Sender


@dataclass(frozen=True)
class Dialogue:
    """The talk with the user around one write."""

    yes: bool
    out: Path | None
    as_json: bool

    def approve(self, reviewed: Review, host: str) -> None:
        show_review(err if self.as_json else out, reviewed, host)
        if not (self.yes or confirm("Sign and send?")):
            raise Refused("not approved, so nothing was sent; --yes approves without asking")

    def finish(self, outcome: Outcome) -> None:
        if self.out:
            outcome = _saved(outcome, self.out)
        if self.as_json:
            print_json(outcome.as_json())
        else:
            show_outcome(out, outcome)
        click.get_current_context().exit(outcome.exit_status)


def _saved(outcome: Outcome, path: Path) -> Outcome:
    """The transaction is out by now, so no trouble with a file may hide its verdict."""
    try:
        if outcome.record is None:
            raise Refused("this outcome has no record")
        documents.save(outcome.record, path)
    except ShiftoraError as error:
        err.print(plain(f"Nothing was saved at {path}: {error}"))
        return outcome
    return replace(outcome, saved_at=path)


@dataclass(frozen=True)
class Writer:
    rpc: str | None
    manifest: Path | None
    wallet: Wallet
    sender: str | None
    max_fee: int | None
    wait: Wait
    dialogue: Dialogue

    @property
    def only_reviews(self) -> bool:
        return bool(self.sender and self.dialogue.out and not self.wallet.named)

    def write(self, intent: Intent[Any]) -> None:
        if self.only_reviews:
            self.save_review(intent)
        else:
            self.dialogue.finish(self.unlock()(intent))

    def save_review(self, intent: Intent[Any]) -> None:
        assert self.sender is not None
        path = self.dialogue.out
        assert path is not None
        documents.reserve(Review, path)
        deployment = connect(self.rpc, self.manifest)
        reviewed = review(deployment, self.sender, intent, self.max_fee)
        documents.save(reviewed, path)
        if self.dialogue.as_json:
            print_json({"verdict": None, "transaction_hash": None, "review": reviewed.as_json()})
        else:
            show_review(out, reviewed, deployment.node.host)
        err.print(plain(f"Nothing was sent. To send it: shiftora submit {path}"))

    def unlock(self) -> Callable[[Intent[Any]], Outcome]:
        """Ask for the password first, so that typing it takes none of a review's time."""
        if self.dialogue.out:
            documents.reserve(Record, self.dialogue.out)
        deployment = connect(self.rpc, self.manifest)
        signer = self.wallet.signer(deployment.node, self.sender)
        signer.require_is(self.sender or signer.address, "--sender")
        sender = Sender(deployment.node, signer, self.wait, say=err.print)

        def send(intent: Intent[Any]) -> Outcome:
            request = f"{intent.name} at {deployment.address(intent.game)}"
            outcome, least_nonce = sender.resume(deployment.manifest.chain_id, request)
            if outcome is None:
                reviewed = review(deployment, signer.address, intent, self.max_fee, least_nonce)
                self.dialogue.approve(reviewed, deployment.node.host)
                outcome = sender.submit(reviewed, request)
            return note_if_unsettled(outcome)

        return send


def note_if_unsettled(outcome: Outcome) -> Outcome:
    if not outcome.settled:
        err.print("Run the same command again to resume; it will sign nothing new.")
    return outcome


def write_options(command: options.Command) -> options.Command:
    """Passes `writer`."""

    @options.rpc_option
    @options.deployment_option
    @options.wallet_options
    @options.sender_option("With --out and no signer, only save a review for this wallet.")
    @click.option(
        "--out",
        "path",
        type=options.PATH,
        metavar="FILE",
        help="Where the record goes, or the review if it is only saved.",
    )
    @options.yes_option
    @options.max_fee_option
    @options.wait_options(Wait.timeout)
    @json_option
    @functools.wraps(command)
    def run(yes: bool, path: Path | None, as_json: bool, **rest: Any) -> None:
        names = ("rpc", "manifest", "wallet", "sender", "max_fee", "wait")
        writer = Writer(**{n: rest.pop(n) for n in names}, dialogue=Dialogue(yes, path, as_json))
        command(writer, **rest)

    return run
