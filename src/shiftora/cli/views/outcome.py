"""Verdicts as text."""

from pathlib import Path

from rich.console import Console
from rich.text import Text

from shiftora.cli.views.terminal import facts, out, plain
from shiftora.evidence.checks import STATUSES, Report
from shiftora.evidence.cost import ether
from shiftora.evidence.effect_lines import aligned, effect_lines, folded
from shiftora.text import plural
from shiftora.workflows.check.manifests import DeploymentReport
from shiftora.workflows.check.outcome import Outcome

Rows = list[tuple[str, str | None]]

_COLOURS = {
    "matched": "green",
    "pending": "yellow",
    "not checked": "yellow",
    "passed": "green",
    "state": "green",
    "note": "yellow",
}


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
    said = outcome.finding.reason
    if isinstance(outcome, Outcome) and not outcome.exit_status and (first := outcome.subject):
        others = len(outcome.writes) - (1 if outcome.plan.only_moves else len(outcome.plan.steps))
        more = f" and {plural(others, 'more write')}" * (others > 0)
        who = f"{first.account} at {first.contract}, chain {outcome.plan.chain_id}"
        said = f"{first.action}{more}, by {who}"
        if outcome.mined and "canonical" in outcome.reasons("not checked"):
            said += f", if block {outcome.mined.header.hash} is on the chain"
        said += f" (varied: {', '.join(varied)})" if (varied := outcome.varied) else ""
    if unchecked := outcome.reasons("not checked"):
        said += f" (not checked: {', '.join(unchecked)})"
    return verdict_line(outcome.finding.verdict, f"{path}: {said}")


def _outcome_rows(outcome: Outcome) -> Rows:
    told, mined = outcome.as_json(), outcome.mined
    rows: Rows = [
        ("action", told["action"]),
        ("account", told["account"]),
        ("contract", told["contract"]),
        ("chain", str(told["chain_id"])),
        ("transaction", outcome.transaction_hash),
        ("in place of", told["replaces"]),
        ("sent", _whether_sent(outcome)),
    ]
    if mined:
        rows += [("block", _block(told["block"], outcome)), ("gas used", f"{told['gas_used']:,}")]
        rows.append(("value", ether(outcome.value) if outcome.value else None))
        # The reason of a divergence names what differs, so its events would only repeat it.
        if outcome.finding.verdict == "matched":
            rows += [("predicted", str(event)) for _, event in outcome.predicted_events]
        elif outcome.first is None or outcome.finding.verdict == "replaced":
            rows += [("event", str(event)) for _, event in outcome.actual_events]
        rows += _effect_rows(outcome)
        rows += [("chain's own", str(event)) for _, event in outcome.chain_events]
        rows.append(("not compared", ", ".join(told["varied"])))
        if outcome.seconds_late:
            rows.append(("late", f"mined {outcome.seconds_late:,} s after the review expired"))
    if len(outcome.writes) > 1:
        line = "{verdict}: {action}, by {account} at {contract}"
        rows += [(f"write {n}", line.format(**each)) for n, each in enumerate(told["writes"], 1)]
    rows += [
        ("altered", "{field}: {reviewed} reviewed, {actual} sent".format(**each))
        for each in told["differences"]
    ]
    board = {True: "has changed since", False: "has not changed since", None: None}
    return [*rows, ("board", board[outcome.board_changed]), ("record", told["record"])]


def _effect_rows(outcome: Outcome) -> Rows:
    """Only what was seen. A move's storage is its board, which its event shows."""
    if outcome.observed is None or (outcome.first and outcome.plan.only_moves):
        return []
    return [*aligned(folded(effect_lines(outcome.effects, outcome.directory, missing="observed")))]


def _whether_sent(outcome: Outcome) -> str | None:
    if outcome.sent is None:
        return None
    if not outcome.sent:
        return "it is signed, but no node is known to have it"
    return "by an earlier run; nothing new was sent" if outcome.resumed else "by this run"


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
        *(("action", write.action) for write in outcome.writes),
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
