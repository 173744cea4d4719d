"""Reviews, previews and manifests in the terminal."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from rich.console import Console
from rich.text import Text

from shiftora.cli.views import outline
from shiftora.cli.views.outline import Section
from shiftora.cli.views.terminal import facts, plain
from shiftora.evidence.manifest import Manifest
from shiftora.workflows.predict.cautions import cautions_of
from shiftora.workflows.predict.proposal import Proposal
from shiftora.workflows.store.explorers import sources_beside
from shiftora.workflows.store.records import records_beside

_FIRST_SCREEN = 24
"""Lines of a terminal."""
_CAUTIONS = "Look out"


def show_plan(
    console: Console, proposal: Proposal, host: str, warnings: Sequence[str] = ()
) -> None:
    plan, steps = proposal.plan, outline.steps_of(proposal)
    setting, totals = outline.setting_of(proposal, host), outline.totals_of(proposal)
    making, cautions = outline.making_of(proposal), [*cautions_of(proposal), *warnings]
    if plan.kind == "review":
        (step,), narrator = steps, proposal.directory.narrator_of(plan.steps[0])
        console.print(Text(f"Review: {plain(step.title)}", style="bold"))
        if drawing := narrator and narrator.drawing(plan.steps[0]):
            console.print(drawing)
        warned = (("warning", each) for each in cautions)
        console.print(_rows([*step.rows, *setting, *making, *totals, *warned]))
        return
    lead = [*outline.overview_of(proposal), Section(_CAUTIONS, [("", it) for it in cautions])]
    sections = [
        Section("Release preview: nothing is signed or broadcast", setting),
        *_fitted_to_height(_FIRST_SCREEN - 1 - len(setting), [it for it in lead if it.rows]),
        *(Section(f"{number}. {it.title}", it.rows) for number, it in enumerate(steps, 1)),
        *(Section(f"New contract {it.title}", it.rows) for it in outline.contracts_of(proposal)),
        Section("Afterwards", [("", change) for change in outline.changes_of(proposal)]),
        Section("In all", [*making, *totals]),
    ]
    for title, rows, _ in (each for each in sections if each.rows):
        body = _rows(rows, "yellow" if title.startswith(_CAUTIONS) else "")
        console.print(Text.assemble((plain(title), "bold"), "\n", body))


def _fitted_to_height(height: int, sections: Sequence[Section]) -> list[Section]:
    """The longest give up rows until all fit, and those rows follow the last section."""
    shares = [len(each.rows) for each in sections]
    while sum(shares) + len(sections) > height:
        shares[shares.index(max(shares))] -= 1
    first, rest = [], []
    for (title, rows, _), share in zip(sections, shares, strict=True):
        if share < len(rows):
            rows, later = rows[: share - 1], rows[share - 1 :]
            rows.append(("", f'… and {len(later):,} more lines, under "{title}, continued"'))
            rest.append(Section(f"{title}, continued", later))
        first.append(Section(title, rows))
    return first + rest


def _rows(rows: outline.Rows, style: str = "") -> Text:
    """A row with no label is a sentence."""

    def emphasis(label: str, value: str) -> str:
        lacking = label == "shortfall" and value != "none"
        return "bold red" if lacking else "bold" if label == "digest" else ""

    lines = []
    for labelled, run in groupby(rows, lambda row: bool(row[0])):
        texts = [(plain(label), Text(plain(it), emphasis(label, it))) for label, it in run]
        lines += [facts(texts)] if labelled else [Text(f"  {it}", style) for _, it in texts]
    return Text("\n").join(lines)


def show_manifest(console: Console, manifest: Manifest, path: Path) -> None:
    console.print(f"Deployed on chain {manifest.chain_id}")
    rows = [(name, f"{at.address}, block {at.block}") for name, at in manifest.contracts.items()]
    rows += [("manifest", str(path)), ("records", str(records_beside(path)))]
    console.print(_rows([*rows, ("for explorers", str(sources_beside(path)))]))
