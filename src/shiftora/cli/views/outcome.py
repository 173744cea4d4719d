"""Verdicts as text."""

from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.text import Text

from shiftora.cli.views.terminal import err, facts, out, plain, print_json
from shiftora.errors import Refused, ShiftoraError
from shiftora.evidence.checks import STATUSES
from shiftora.evidence.review import Simulation
from shiftora.text import plural
from shiftora.workflows import documents
from shiftora.workflows.verify.manifests import DeploymentReport
from shiftora.workflows.verify.outcome import Outcome, event_text, predicted_logs
from shiftora.workflows.verify.report import Report

Rows = list[tuple[str, str | None]]

_COLOURS = {"matched": "green", "pending": "yellow", "skipped": "dim"}


def report(outcome: Report, path: Path | None, as_json: bool, console: Console = out) -> None:
    """Give a verdict, and save its record at `path`. No trouble with the file hides the verdict."""
    outcome = saved(outcome, path)
    if as_json:
        print_json(outcome.as_json())
    else:
        show(outcome, console)


def saved(outcome: Report, path: Path | None) -> Report:
    if path is None:
        return outcome
    try:
        if not isinstance(outcome, Outcome) or outcome.record is None:
            raise Refused("this outcome has no record")
        if outcome.record.verdict != outcome.finding.verdict:
            raise Refused(f"read offline, its record would say {outcome.record.verdict}")
        documents.save(outcome.record, path)
    except ShiftoraError as error:
        err.print(plain(f"Nothing was saved at {path}: {error}"))
        return outcome
    return replace(outcome, saved_at=path)


def show(outcome: Report, console: Console = out) -> None:
    rows: Rows = []
    if isinstance(outcome, Outcome):
        rows = _outcome_rows(outcome)
    elif isinstance(outcome, DeploymentReport):
        rows = _deployment_rows(outcome)
    console.print(verdict_line(*outcome.finding))
    rows += _check_rows(outcome)
    console.print(facts((plain(label), plain(value)) for label, value in rows if value))


def verdict_line(verdict: str, reason: str) -> Text:
    return Text.assemble((verdict, f"bold {_COLOURS.get(verdict, 'red')}"), f": {plain(reason)}")


def summary_line(path: Path | str, outcome: Report) -> Text:
    """One file of many."""
    told = outcome.as_json()
    said = outcome.finding.reason
    if isinstance(outcome, Outcome) and not outcome.exit_status:
        more = f" and {plural(len(outcome.writes) - 1, 'more write')}" * (len(outcome.writes) > 1)
        who = f"{told['account']} at {told['contract']}, chain {told['chain_id']}"
        said = f"{told['action']}{more}, by {who}"
        said += f"; {told['caveat']}" if told["caveat"] else ""
    if unchecked := outcome.reasons("not checked"):
        said += f" (not checked: {', '.join(unchecked)})"
    return verdict_line(outcome.finding.verdict, f"{path}: {said}")


def _outcome_rows(outcome: Outcome) -> Rows:
    told, claim, record = outcome.as_json(), outcome.claim, outcome.record
    rows: Rows = [
        ("action", told["action"]),
        ("account", told["account"]),
        ("contract", told["contract"]),
        ("chain", told["chain_id"] and str(told["chain_id"])),
        ("transaction", outcome.transaction_hash),
        ("in place of", told["replaces"]),
    ]
    if claim and record:
        rows += [("block", _block(told["block"], outcome)), ("gas used", f"{told['gas_used']:,}")]
        rows += [("predicted", event_text(claim, log)) for log in predicted_logs(claim)]
        if outcome.finding.verdict != "matched":
            rows += [("actual", event_text(claim, log)) for log in record.summary.logs]
        if record.seconds_late:
            rows.append(("late", f"mined {record.seconds_late:,} s after the review expired"))
    if isinstance(claim, Simulation) and claim.caveat not in outcome.finding.reason:
        rows.append(("predicted by", claim.caveat))
    if len(outcome.writes) != bool(claim):
        line = "{verdict}: {action}, by {account} at {contract}"
        rows += [(f"write {n}", line.format(**each)) for n, each in enumerate(told["writes"], 1)]
    rows += [
        ("altered", "{field}: {reviewed} reviewed, {actual} sent".format(**each))
        for each in told["differences"]
    ]
    board = {True: "has changed since", False: "has not changed since", None: None}
    return [*rows, ("board", board[outcome.board_changed]), ("record", told["record"])]


def _block(number: int, outcome: Outcome) -> str:
    if outcome.confirmations is None:
        return str(number)
    return f"{number}, with {plural(outcome.confirmations, 'confirmation')}"


def _deployment_rows(outcome: DeploymentReport) -> Rows:
    faults = outcome.as_json()["faults"]
    return [
        ("chain", str(outcome.chain_id)),
        ("account", outcome.account),
        ("transaction", outcome.transaction_hash),
        *(
            (name, _entry(address, faults[name], outcome))
            for name, (address, _) in outcome.contracts.items()
        ),
        *(("caution", caution) for caution in outcome.cautions),
    ]


def _entry(address: str, fault: str | None, outcome: Report) -> str:
    return f"{address}: {fault}" if fault and fault != outcome.finding.reason else address


def _check_rows(outcome: Report) -> Rows:
    """Checks that came out alike, for the same reason, share a row."""
    rows: Rows = []
    for status in reversed(STATUSES):
        reasons = outcome.reasons(status)
        for reason in dict.fromkeys(reasons.values()):
            names = ", ".join(name for name in reasons if reasons[name] == reason)
            said = reason in ("", outcome.finding.reason)
            rows.append((status, names if said else f"{names}: {reason}"))
    return rows
