"""A plan in words, section by section. The terminal and Markdown both lay this out."""

import json
import re
import time
from typing import Any, NamedTuple

from shiftora.builds.build import Build
from shiftora.builds.values import call_text, is_decimal, value_text
from shiftora.evidence.cost import FeeCap, RollupFees, ether, gwei
from shiftora.evidence.creation import FACTORY
from shiftora.evidence.directory import NODES_WORD, Directory
from shiftora.evidence.effects import Emitted
from shiftora.evidence.plan import Change, Plan, PlannedStep
from shiftora.text import plural
from shiftora.workflows.predict.proposal import Proposal

_ADDRESS = "0x[0-9a-fA-F]{40}"
_ADDRESSES = re.compile(
    rf'"(?P<quoted>{_ADDRESS})"| \((?P<after_name>{_ADDRESS})\)|"(?:[^"\\]|\\.)*"'
)
"""The last choice passes over any other text in quotes, which is a user's."""

Rows = list[tuple[str, str]]


class Section(NamedTuple):
    title: str
    rows: Rows


def names_in(proposal: Proposal) -> dict[str, str]:
    """The addresses that go by their names alone, as a preview lists its contracts."""
    if proposal.plan.kind == "review":
        return {}
    roles = {proposal.plan.sender: "deployer", FACTORY: "the CREATE2 factory"}
    return roles | proposal.contracts.names


def setting_of(proposal: Proposal, host: str) -> Rows:
    plan = proposal.plan
    read = "" if plan.block is None else f", read at block {plan.block}"
    rows = [
        ("network", f"chain {plan.chain_id} at {host}{read}"),
        ("sender", f"{plan.sender}, nonce {plan.nonce}"),
    ]
    if plan.unmined:
        rows.append(("unmined", f"{plan.unmined} from this wallet; they may change the outcome"))
    if plan.compiler:
        rows.append(("compiler", _compiler(plan)))
    if plan.salt:
        rows += [("factory", FACTORY), ("salt", plan.salt)]
    if plan.existing:
        rows.append(("adds to", f"a manifest of {plural(len(plan.existing), 'contract')}"))
    if any(step.predicted_by == "simulation" for step in plan.steps):
        rows.append(("predicted by", f"simulation: {NODES_WORD}"))
    return rows


def steps_of(proposal: Proposal) -> list[Section]:
    names, directory = names_in(proposal), proposal.directory
    return [
        Section(
            _named(directory.title(planned), names),
            [(label, _named(text, names)) for label, text in _step_rows(proposal, planned)],
        )
        for planned in proposal.plan.steps
    ]


def _step_rows(proposal: Proposal, planned: PlannedStep) -> Rows:
    directory, rows = proposal.directory, []
    if planned.runtime_hash:
        name = directory.name(str(planned.to))
        where = (
            f"{name}, which no manifest names" if name == planned.to else f"{name} at {planned.to}"
        )
        rows += [("contract", where), ("code hash", planned.runtime_hash)]
    for new in planned.creates:
        name = directory.names.get(new.address, "a contract")
        # They are decoded again, as JSON does not say which is a decimal.
        arguments = name in proposal.recipes and proposal.recipes[name].figures(name)["arguments"]
        made = call_text(name, arguments) if arguments else name
        rows.append(("creates", f"{made} at {new.address}"))
    if planned.events is None:
        rows.append(("event", "not predicted"))
    elif not planned.move:
        events = [f"{directory.event(it.log)}{_moving(it, directory)}" for it in planned.events]
        rows += [("event", each) for each in events or ["none"] * bool(planned.runtime_hash)]
    if (result := directory.result(planned)) is not None:
        moves = "; it depends on the block" if planned.returned_moving else ""
        rows.append(("returns", value_text(result, directory.names) + moves))
    rows += [("warning", warning) for warning in directory.warnings(planned)]
    rows.append(("gas limit", f"{planned.gas_limit:,} (estimate {planned.gas:,})"))
    return rows + (
        [("other fees", _other_fees(planned.rollup_fees))] if planned.rollup_fees else []
    )


def _moving(emitted: Emitted, directory: Directory) -> str:
    """What a plan says of the fields that move with the block."""
    notes: dict[str, None] = {}
    for each in emitted.moving:
        note = "approximate, and will not be compared"
        if each.follows:
            constant = int.from_bytes(emitted.words[each.word]) - each.at
            name = "time" if each.follows == "timestamp" else "number"
            note = f"the block's {name}" + f" {'-+'[constant > 0]} {abs(constant)}" * bool(constant)
        field = directory.field_names(emitted)[each.word] or f".word {each.word}"
        notes[f"; {field.partition('.')[2]} is {note}"] = None
    return "".join(notes)


def contracts_of(proposal: Proposal) -> list[Section]:
    sections = []
    for name, creation in proposal.plan.contracts.items():
        build = proposal.recipes[name].build if name in proposal.recipes else None
        source = f"from {build.source_path}" if build else "unknown code"
        source = f"a {build.form} {source}" if build and build.form else source
        sizes = (
            f"{creation.init_code_size:,} bytes of init code, {creation.runtime_size:,} at run time"
        )
        rows = [
            ("address", f"{creation.address}, {source}"),
            *([("source hash", creation.source_hash)] if creation.source_hash else []),
            ("init code hash", creation.init_code_hash),
            ("runtime hash", creation.runtime_hash or "cannot be known beforehand"),
            ("size", sizes),
        ]
        if build and _compiler(build) != _compiler(proposal.plan):
            rows.append(("compiler", _compiler(build)))
        if creation.step is None:
            rows.append(("transaction", "none: it is already there, and will be adopted"))
        sections.append(Section(name, rows))
    return sections


def changes_of(proposal: Proposal) -> list[str]:
    names = names_in(proposal)
    outputs = {(it.contract, it.name): it.function.entry["outputs"] for it in proposal.views}
    decimals = {view for view, returned in outputs.items() if all(map(is_decimal, returned))}
    return [
        _change(change, names, (change.contract, change.view) in decimals)
        for change in proposal.plan.changes or ()
    ]


def totals_of(proposal: Proposal) -> Rows:
    plan, value = proposal.plan, sum(step.value for step in proposal.plan.steps)
    rows = [("ether sent", ether(value))] if value else []
    rows += [("fee cap", fee_cap(plan.fee_cap))] if plan.fee_cap else []
    if not any(step.rollup_fees for step in plan.steps):
        rows.append(("other fees", "not checked on this chain"))
    rows.append(("worst cost", ether(plan.worst_wei)))
    if plan.balance is not None:
        lacking = int(plan.shortfall or 0)
        rows += [
            ("balance", ether(plan.balance)),
            ("shortfall", ether(lacking) if lacking else "none"),
        ]
    if plan.expires_at is not None:
        return [*rows, ("expires", f"in {max(plan.expires_at - int(time.time()), 0):,} s")]
    return [*rows, ("digest", proposal.digest)]


def fee_cap(cap: FeeCap) -> str:
    if cap.max_priority_fee_per_gas is None:
        return f"{gwei(cap.max_fee_per_gas)} (legacy gas price)"
    return f"{gwei(cap.max_fee_per_gas)} (tip {gwei(cap.max_priority_fee_per_gas)})"


def _other_fees(fees: RollupFees) -> str:
    return f"L1 data fee {ether(fees.l1_data_fee)}, operator fee {ether(fees.operator_fee)}"


def _compiler(compiled: Plan | Build) -> str:
    settings = ", ".join(f"{key} {value}" for key, value in compiled.settings.items())
    return f"{compiled.compiler} ({settings})"


def _change(change: Change, names: dict[str, str], is_number: bool) -> str:
    def text(value: Any) -> str:
        shown = "no answer" if value is None else json.dumps(value, ensure_ascii=False)
        return shown.replace('"', "") if is_number else _named(shown, names)

    before = "" if change.before is None else f"{text(change.before)} -> "
    note = " (approximate)" * change.approximate
    return f"{change.contract}.{change.view}: {before}{text(change.after)}{note}"


def _named(text: str, names: dict[str, str]) -> str:
    """An address that has a name is shown by that alone, as the list of contracts has the rest."""

    def shorter(found: re.Match[str]) -> str:
        if found["quoted"]:
            return names.get(found["quoted"], found["quoted"])
        return "" if found["after_name"] in names else found[0]

    return _ADDRESSES.sub(shorter, text) if names else text
