"""What an approver reads first: where a plan's money goes, and who can do what afterwards."""

from collections import Counter
from collections.abc import Iterable, Iterator

from shiftora.evidence.cost import ether
from shiftora.evidence.directory import Directory
from shiftora.evidence.effect_lines import APPROXIMATE, MOST_OF_A_GROUP, Line
from shiftora.evidence.effects import Payment
from shiftora.evidence.facts import NOBODY
from shiftora.evidence.plan import Plan
from shiftora.evidence.rights import Right, rights_after
from shiftora.evidence.summary import (
    ETHER,
    account_text,
    net_assignments,
    net_balances,
    token_amount,
)
from shiftora.evidence.tokens import token_transfers
from shiftora.evidence.variables import Assignment
from shiftora.text import plural


def money_lines(plan: Plan, directory: Directory) -> list[Line]:
    """Each account's net change, asset by asset: the sender's, and then the largest first."""
    sent = [  # all that is known of a step whose payments were not predicted
        Payment(payer=plan.sender, payee=step.contract, wei=step.value)
        for step in plan.steps
        if step.payments is None and step.contract
    ]
    effects = plan.effects
    effects = effects.model_copy(update={"payments": [*(effects.payments or ()), *sent]})
    loose = {
        (account, ETHER)
        for each in effects.payments or ()
        for account in (each.payer, each.payee)
        if each.approximate
    }
    for each in token_transfers(effects, directory.tokens):
        if each.emitted.moving:
            loose |= {(each.payer, each.token), (each.payee, each.token)}
    changes = {key: 0 for key in sorted(loose) if key[0] != NOBODY}
    changes |= net_balances(effects, directory)

    def order(key: tuple[str, str]) -> tuple[bool, str, bool, int]:
        return key[1] != ETHER, key[1], key[0] != plan.sender, -abs(changes[key])

    lines = []
    for account, asset in sorted(changes, key=order):
        size, sign = abs(changes[account, asset]), "-+"[changes[account, asset] >= 0]
        amount = ether(size) if asset == ETHER else token_amount(size, asset, directory)
        note = f"; it is {APPROXIMATE}" * ((account, asset) in loose)
        group = f"accounts whose {'ether' if asset == ETHER else directory.name(asset)} changes"
        lines.append(Line(account_text(account, directory), sign + amount + note, group=group))
    if unpredicted := _not_predicted(plan):
        limit = Line("", f"not known in full: ether was not predicted for {unpredicted}")
        leaving = (Line("", f"{ether(wei)} leaves {name}") for name, wei in plan.outflows.items())
        return [limit, *leaving, *lines]
    return lines or [Line("", "no account's ether or tokens change")]


def rights_lines(plan: Plan, directory: Directory) -> list[Line]:
    """The sender's, what cannot be known, and then the others'. A crowd with one right is last."""
    stored = net_assignments(plan.effects, directory, unchanged=True)
    rights = rights_after(plan, stored, directory)
    counts = Counter(map(_group, rights))

    def order(right: Right) -> tuple[str, str, bool, str]:
        crowd = _group(right) if counts[_group(right)] > MOST_OF_A_GROUP else ""
        return crowd, right.holder.lower(), right.fate == "loses", right.what

    def line(right: Right) -> Line:
        holder = account_text(right.holder, directory)
        from_birth = right.holder == plan.sender and right.contract in plan.contracts
        note = "; this depends on the block, and will not be compared" * right.approximate
        text = f"{holder} {'keeps' if from_birth else right.fate} {right.what}{note}"
        return Line("", text, group=_group(right))

    own = sorted((right for right in rights if right.holder == plan.sender), key=order)
    others = sorted((right for right in rights if right.holder != plan.sender), key=order)
    notes = list(_what_is_not_known(plan, directory, stored, rights))
    if all(right.fate == "loses" for right in own):
        notes.insert(0, f"{directory.name(plan.sender)} keeps no right that these steps show")
    return [*map(line, own), *(Line("", note) for note in notes), *map(line, others)]


def _what_is_not_known(
    plan: Plan, directory: Directory, stored: Iterable[Assignment], rights: Iterable[Right]
) -> Iterator[str]:
    if unpredicted := _not_predicted(plan):
        yield f"not known in full: storage was not predicted for {unpredicted}"
    if unnamed := [each.writes[0].address for each in stored if each.variable is None]:
        where = _first_few(map(directory.name, dict.fromkeys(unnamed)))
        yield f"not known: what {plural(len(unnamed), 'unnamed slot')} of {where} may permit"
    views = {(each.contract, each.view) for each in plan.changes or ()}
    if fixed := [
        f"{name}.{caller}"
        for name, creation in plan.contracts.items()
        if (layout := directory.variables(creation.address).layout)
        for caller in layout.fixed_callers
        if (name, caller) not in views
    ]:
        yield f"not known: who is {_first_few(fixed)}, which no slot holds and no view gives"
    if old := sorted({right.contract for right in rights} - plan.contracts.keys()):
        yield f"not listed: the rights in {_first_few(old)} that these steps do not touch"


def _group(right: Right) -> str:
    return f"who {right.fate.removesuffix('s')} {right.what.partition(':')[0]}"


def _not_predicted(plan: Plan) -> str:
    numbers = [str(n) for n, step in enumerate(plan.steps, 1) if step.storage is None]
    return f"step{'s' * (len(numbers) > 1)} {_first_few(numbers)}" if numbers else ""


def _first_few(texts: Iterable[str]) -> str:
    every = list(texts)
    first = ", ".join(every[:3])
    return f"{first} and {len(every) - 3:,} more" if len(every) > 3 else first
