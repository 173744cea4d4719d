"""Reviews, previews and manifests in the terminal."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from shiftora.cli.views import outline
from shiftora.cli.views.terminal import facts, plain
from shiftora.evidence.manifest import Manifest
from shiftora.workflows.predict.cautions import cautions_of
from shiftora.workflows.predict.proposal import Proposal
from shiftora.workflows.store.explorers import sources_beside
from shiftora.workflows.store.records import records_beside


def show_plan(
    console: Console, proposal: Proposal, host: str, warnings: Sequence[str] = ()
) -> None:
    plan, steps = proposal.plan, outline.steps_of(proposal)
    setting, totals = outline.setting_of(proposal, host), outline.totals_of(proposal)
    cautions = [*cautions_of(proposal), *warnings]
    if plan.kind == "review":
        ((title, rows),), narrator = steps, proposal.directory.narrator_of(plan.steps[0])
        console.print(Text(f"Review: {plain(title)}", style="bold"))
        if drawing := narrator and narrator.drawing(plan.steps[0]):
            console.print(drawing)
        _rows(console, [*rows, *setting, *totals, *(("warning", each) for each in cautions)])
        return
    _section(console, "Release preview: nothing is signed or broadcast", setting)
    for number, (title, rows) in enumerate(steps, 1):
        _section(console, f"{number}. {title}", rows)
    for name, rows in outline.contracts_of(proposal):
        _section(console, f"New contract {name}", rows)
    for heading, lines, style in (
        ("Afterwards", outline.changes_of(proposal), ""),
        ("Look out", cautions, "yellow"),
    ):
        if lines:
            console.print(Text(heading, style="bold"))
            console.print(Text("\n".join(f"  {plain(line)}" for line in lines), style))
    _section(console, "In all", totals)


def _section(console: Console, heading: str, rows: outline.Rows) -> None:
    console.print(Text(plain(heading), style="bold"))
    _rows(console, rows)


def _rows(console: Console, rows: outline.Rows) -> None:
    def style(label: str, value: str) -> str:
        lacking = label == "shortfall" and value != "none"
        return "bold red" if lacking else "bold" if label == "digest" else ""

    console.print(facts((plain(label), Text(plain(it), style(label, it))) for label, it in rows))


def show_manifest(console: Console, manifest: Manifest, path: Path) -> None:
    console.print(f"Deployed on chain {manifest.chain_id}")
    rows = [(name, f"{at.address}, block {at.block}") for name, at in manifest.contracts.items()]
    rows += [("manifest", str(path)), ("records", str(records_beside(path)))]
    _rows(console, [*rows, ("for explorers", str(sources_beside(path)))])
