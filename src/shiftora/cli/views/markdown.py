"""A plan as Markdown, for a pull request. All that a user or a contract wrote stays text."""

import re
from collections.abc import Callable, Iterator

from shiftora.cli.views import outline
from shiftora.evidence.checks import Report
from shiftora.evidence.directory import NODES_WORD
from shiftora.text import plain, plural
from shiftora.workflows.predict.cautions import cautions_of
from shiftora.workflows.predict.proposal import Proposal

_BELOW = "they are folded below"


def markdown_of(proposal: Proposal, report: Report | None = None) -> str:
    plan = proposal.plan
    simulated = any(step.predicted_by == "simulation" for step in plan.steps)
    approval = f" To approve it, approve its digest: {_code(proposal.digest)}"
    sender = outline.sender_note(proposal)
    lines = [
        f"## {'Review' if plan.kind == 'review' else 'Release preview'} for chain {plan.chain_id}",
        "",
        f"{plural(len(plan.steps), 'step')} from {_code(plan.sender)}{sender}.{approval}",
        *["", f"Note: {NODES_WORD}."] * simulated,
    ]
    if report:
        checks = ", ".join(f"{name} {check.status}" for name, check in report.checks.items())
        lines += [
            "",
            f"Checks: {checks}." + f" {_code(str(report.failure))}" * bool(report.failure),
        ]
    steps = enumerate(outline.steps_of(proposal, _BELOW), 1)
    overview = outline.overview_of(proposal, _BELOW) if plan.kind == "preview" else []
    for heading, body in (
        *((each.title, _rows(each, _code)) for each in overview),
        ("Look out", [f"- {_code(caution)}" for caution in cautions_of(proposal)]),
        ("Steps", [line for number, each in steps for line in _item(f"{number}. ", each)]),
        ("Contracts", [line for it in outline.contracts_of(proposal) for line in _item("- ", it)]),
        ("Afterwards", [f"- {_code(change)}" for change in outline.changes_of(proposal)]),
        ("In all", [f"- {label}: {_code(value)}" for label, value in outline.totals_of(proposal)]),
    ):
        lines += ["", f"### {heading}", "", *body] if body else []
    return "\n".join(lines) + "\n"


def _item(marker: str, section: outline.Section) -> Iterator[str]:
    yield marker + _code(section.title)
    yield from (" " * len(marker) + line if line else "" for line in _rows(section))


def _rows(section: outline.Section, label_text: Callable[[str], str] = str) -> list[str]:
    shown, hidden = (
        ["- " + f"{label_text(label)}: " * bool(label) + _code(value) for label, value in rows]
        for rows in (section.rows, section.hidden)
    )
    opening = f"<details><summary>{plural(len(hidden), 'more line')}</summary>"
    return [*shown, "", opening, "", *hidden, "", "</details>", ""] if hidden else shown


def _code(text: str) -> str:
    """A code span shows its text as it is, if no run of backticks in it is as long as its fence."""
    text = plain(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * ("`" in text)
    return f"{fence}{padding}{text}{padding}{fence}"
