"""Previews and manifests as text."""

from rich.console import Console
from rich.text import Text

from shiftora.cli.views.review import fee_cap, other_fees
from shiftora.cli.views.terminal import facts, plain
from shiftora.evidence.cost import ether
from shiftora.evidence.preview import MAX_INIT_CODE_SIZE, MAX_RUNTIME_SIZE, Preview


def show_preview(console: Console, preview: Preview, host: str) -> None:
    console.print(Text("Deployment preview: nothing is signed or broadcast", style="bold"))
    settings = ", ".join(f"{key} {value}" for key, value in preview.settings.items())
    rows = [
        ("network", f"chain {preview.chain_id} at {host}"),
        ("sender", preview.sender),
        ("compiler", plain(f"{preview.compiler} ({settings})")),
    ]
    console.print(facts(rows))
    for name, creation in preview.contracts.items():
        console.print(Text(name, style="bold"))
        rows = [
            ("address", f"{creation.address}, from nonce {creation.nonce}"),
            ("source hash", creation.source_hash),
            ("init code hash", creation.init_code_hash),
            ("runtime hash", creation.runtime_hash),
            ("init code size", f"{creation.init_code_size:,} of {MAX_INIT_CODE_SIZE:,} bytes"),
            ("runtime size", f"{creation.runtime_size:,} of {MAX_RUNTIME_SIZE:,} bytes"),
            ("gas limit", f"{creation.gas_limit:,} (estimate {creation.gas:,})"),
            ("other fees", other_fees(creation.rollup_fees)),
        ]
        console.print(facts(rows))
    console.print(Text("In all", style="bold"))
    shortfall = Text(ether(preview.shortfall), "bold red") if preview.shortfall else "none"
    totals = [
        ("fee cap", fee_cap(preview.fee_cap)),
        ("worst cost", ether(preview.worst_cost)),
        ("balance", ether(preview.balance)),
        ("shortfall", shortfall),
        ("digest", Text(preview.digest, "bold")),
    ]
    console.print(facts(totals))
