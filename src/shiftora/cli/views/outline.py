"""A plan in words, section by section. The terminal and Markdown both lay this out."""

import json
import re
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from shiftora.builds.build import Build
from shiftora.builds.values import call_text, is_decimal, value_text
from shiftora.evidence.cost import FeeCap, RollupFees, ether, gwei
from shiftora.evidence.creation import FACTORY
from shiftora.evidence.directory import NODES_WORD, Directory
from shiftora.evidence.effect_lines import (
    APPROXIMATE,
    WHERE_ALL_IS,
    Line,
    aligned,
    effect_lines,
    folded,
    following,
)
from shiftora.evidence.effects import Emitted
from shiftora.evidence.overview import money_lines, rights_lines
from shiftora.evidence.plan import Plan, PlannedStep
from shiftora.evidence.preview_parts import Change
from shiftora.evidence.rights import getter_of, views_of_rights
from shiftora.evidence.summary import net_assignments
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
    hidden: Sequence[tuple[str, str]] = ()
    """The rows that were folded away. The others give their count."""


def names_in(proposal: Proposal) -> dict[str, str]:
    """The addresses that go by their names alone, as a preview lists its contracts."""
    if proposal.plan.kind == "review":
        return {}
    roles = {proposal.plan.sender: _sender_name(proposal.plan), FACTORY: "the CREATE2 factory"}
    return roles | proposal.contracts.names


def _sender_name(plan: Plan) -> str:
    return "the Safe" if plan.sender_is_contract else "deployer"


def sender_note(proposal: Proposal) -> str:
    name = names_in(proposal).get(proposal.plan.sender)
    return f', called "{name}" below' if name else ", the Safe" * proposal.plan.sender_is_contract


def setting_of(proposal: Proposal, host: str) -> Rows:
    plan = proposal.plan
    read = "" if plan.block is None else f", read at block {plan.block}"
    rows = [
        ("network", f"chain {plan.chain_id} at {host}{read}"),
        ("sender", f"{plan.sender}, nonce {plan.nonce}{sender_note(proposal)}"),
    ]
    if plan.unmined:
        rows.append(("unmined", f"{plan.unmined} from this wallet; they may change the outcome"))
    return rows


def making_of(proposal: Proposal) -> Rows:
    plan, rows = proposal.plan, []
    if plan.compiler:
        rows.append(("compiler", _compiler(plan)))
    if plan.salt:
        rows += [("factory", FACTORY), ("salt", plan.salt)]
    if plan.existing:
        rows.append(("adds to", f"a manifest of {plural(len(plan.existing), 'contract')}"))
    rows += [("address book", f"{name} is {at}") for at, name in proposal.directory.booked.items()]
    if any(step.predicted_by == "simulation" for step in plan.steps):
        rows.append(("predicted by", f"simulation: {NODES_WORD}"))
    return rows


def overview_of(proposal: Proposal, where: str = WHERE_ALL_IS) -> list[Section]:
    plan, directory = proposal.plan, _by_name_alone(proposal)
    sections = []
    for title, lines in (
        ("Money, without fees", money_lines(plan, directory)),
        ("Rights afterwards", rights_lines(plan, directory)),
    ):
        sections.append(Section(title, *_shown_and_hidden(lines, where)))
    return sections


def steps_of(proposal: Proposal, where: str = WHERE_ALL_IS) -> list[Section]:
    """`where` tells the reader where to see what is folded."""
    names, directory, short = names_in(proposal), proposal.directory, _by_name_alone(proposal)
    exact: dict[int, set[str]] = defaultdict(set)
    for index, name in _variables_of_views(proposal).values():
        exact[index].add(name)

    def named(rows: Rows) -> Rows:
        return [(label, _named(text, names)) for label, text in rows]

    sections = []
    for index, planned in enumerate(proposal.plan.steps):
        lines = []
        if not planned.move:
            lines = effect_lines(planned, short.during(planned), unchanged=True, exact=exact[index])
        shown, hidden = _shown_and_hidden(lines, where)
        rows = [*named(_call_rows(proposal, planned)), *shown]
        rows += named(_closing_rows(directory, planned))
        sections.append(Section(_named(directory.title(planned), names), rows, hidden))
    return sections


def _by_name_alone(proposal: Proposal) -> Directory:
    return replace(proposal.directory, names={**proposal.directory.names, **names_in(proposal)})


def _shown_and_hidden(lines: Sequence[Line], where: str) -> tuple[Rows, Rows]:
    shown = folded(lines, where)
    kept = set(map(id, shown))
    return aligned(shown), aligned([line for line in lines if id(line) not in kept])


def _call_rows(proposal: Proposal, planned: PlannedStep) -> Rows:
    directory, rows = proposal.directory.during(planned), []
    if planned.runtime_hash:
        name = directory.name(str(planned.to))
        where = (
            f"{name}, which no manifest names" if name == planned.to else f"{name} at {planned.to}"
        )
        rows += [("contract", where), ("code hash", planned.runtime_hash)]
    for new in planned.creates:
        model = directory.model_of(new)
        name = directory.names.get(new.address, f"a new {model.name}" if model else "a contract")
        # They are decoded again, as JSON does not say which is a decimal.
        arguments = name in proposal.recipes and proposal.recipes[name].figures(name)["arguments"]
        made = call_text(name, arguments) if arguments else name
        rows.append(("creates", f"{made} at {new.address}"))
    if planned.events is None:
        rows.append(("event", "not predicted"))
    elif not planned.move:
        events = [f"{directory.event(it.log)}{_moving(it, directory)}" for it in planned.events]
        rows += [("event", each) for each in events or ["none"] * bool(planned.runtime_hash)]
    return rows


def _closing_rows(directory: Directory, planned: PlannedStep) -> Rows:
    rows = []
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
        constant = int.from_bytes(emitted.words[each.word]) - each.at
        note = following(each.follows, constant) if each.follows else APPROXIMATE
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
    """Those that neither the rights nor a step's storage show already."""
    names, rights = names_in(proposal), views_of_rights(proposal.plan, proposal.directory)
    shown = {*_variables_of_views(proposal), *((each.contract, each.view) for each in rights)}
    outputs = {(it.contract, it.name): it.function.entry["outputs"] for it in proposal.views}
    decimals = {view for view, returned in outputs.items() if all(map(is_decimal, returned))}
    return [
        _change(change, names, (change.contract, change.view) in decimals)
        for change in proposal.plan.changes or ()
        if (change.contract, change.view) not in shown
    ]


def _variables_of_views(proposal: Proposal) -> dict[tuple[str, str], tuple[int, str]]:
    """For each exact view that repeats a variable: the last step to write that, and its name."""
    plan, directory = proposal.plan, _by_name_alone(proposal)
    exact = {(it.contract, it.view): it.after for it in plan.changes or () if not it.approximate}
    last = {
        write.place: index
        for index, planned in enumerate(plan.steps)
        for write in planned.storage or ()
    }
    effects, found = plan.effects, {}
    unkeyed = [it for it in effects.storage or () if not any(each.key for each in it.path)]
    for each in net_assignments(effects.model_copy(update={"storage": unkeyed}), directory):
        view = directory.name(each.writes[0].address), getter_of(each)
        steady = not (each.approximate or any(write.follows for write in each.writes))
        if steady and view in exact and exact[view] == each.after:
            found[view] = last[each.writes[0].place], each.name
    return found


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
