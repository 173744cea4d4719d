"""What some effects do to storage and ether, as the lines that every view of them shows."""

from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from shiftora.builds.storage_types import Scalar
from shiftora.evidence.cost import ether
from shiftora.evidence.directory import Directory
from shiftora.evidence.effects import Effects, Followed, NewContract, words_of
from shiftora.evidence.summary import net_assignments
from shiftora.evidence.variables import Assignment
from shiftora.text import plain

APPROXIMATE = "approximate, and will not be compared"
WHERE_ALL_IS = "--markdown FILE or --json shows them all"

MOST_OF_A_GROUP = 12
_KEPT_OF_A_GROUP = 8
_WIDEST_COLUMN = 48


class Line(NamedTuple):
    """Such as `sets`, `Till.minters[Payroll]` and `false -> true`. Its text is safe to print."""

    label: str
    subject: str
    detail: str = ""
    group: str = ""
    """What a long run of such lines is folded as, such as `writes to Till.minters`."""

    def __str__(self) -> str:
        return f"{self.label} {self.subject}  {self.detail}".rstrip()


def effect_lines(
    effects: Effects,
    directory: Directory,
    missing: str = "predicted",
    *,
    unchanged: bool = False,
    exact: Collection[str] = (),
) -> list[Line]:
    """All of them: see `folded`. An address that the directory names goes by that name.

    `missing` says what effects with no storage were not: `predicted`, or `observed`. An approver
    needs the `unchanged` variables too, as each has to end so whatever it holds by then. `exact`
    names the amounts that a release's views hold to their last value.
    """
    lines = [line for new in effects.creates for line in _moving_arguments(new, directory)]
    if effects.storage is None:
        lines.append(Line("storage", f"not {missing}, and nor is the ether that contracts pay"))
    new_contracts = {new.address for new in effects.creates}
    for change in net_assignments(effects, directory, unchanged):
        is_new = change.writes[0].address in new_contracts
        lines.append(_storage_line(change, is_new, change.name in exact))
    for each in effects.payments or ():
        way = f"{directory.name(each.payer)} -> {directory.name(each.payee)}"
        note = f"; the amount is {APPROXIMATE}" * each.approximate
        lines.append(Line("pays", way, ether(each.wei) + note, "payments"))
    return [Line(*map(plain, line)) for line in lines]


def folded(lines: Iterable[Line], where: str = WHERE_ALL_IS) -> list[Line]:
    """Each long run of one group ends in a count, so that no variable can hide behind another."""
    kept = []
    for group, members in groupby(lines, lambda line: line.group):
        run = list(members)
        if group and len(run) > MOST_OF_A_GROUP:
            count = len(run) - _KEPT_OF_A_GROUP
            run[_KEPT_OF_A_GROUP:] = [Line("…", f"and {count:,} more {group}; {where}")]
        kept += run
    return kept


def aligned(lines: Collection[Line]) -> list[tuple[str, str]]:
    """Each label, and the rest of its line, with the details in one column."""
    widths = (len(line.subject) for line in lines if line.detail)
    width = max((each for each in widths if each <= _WIDEST_COLUMN), default=0)
    return [(line.label, f"{line.subject:<{width}}  {line.detail}".rstrip()) for line in lines]


def following(follows: Followed, constant: int) -> str:
    name = "time" if follows == "timestamp" else "number"
    return f"the block's {name}" + f" {'-+'[constant > 0]} {abs(constant)}" * bool(constant)


def _moving_arguments(new: NewContract, directory: Directory) -> Iterator[Line]:
    words = words_of(new.last_arguments)
    for each in new.arguments_moving:
        alone = {"arguments_moving": [each.model_copy(update={"follows": None})]}
        (name,) = directory.varied_arguments(new.model_copy(update=alone))
        constant = int.from_bytes(words[each.word]) - each.at
        note = following(each.follows, constant) if each.follows else APPROXIMATE
        yield Line("argument", name, f"is {note}")


def _storage_line(change: Assignment, is_new: bool, exact: bool) -> Line:
    write, label = change.writes[0], "sets"
    detail = f"{change.before_text} -> {change.after_text}"
    if not change.changes:
        label, detail = "keeps", change.after_text
    elif change.approximate:
        detail += f"; the value is {APPROXIMATE}"
    elif write.follows and not change.offset:
        number = write.after if change.type is None else change.after
        if type(number) is int:
            detail = f"{change.before_text} -> {following(write.follows, number - write.at)}"
        else:
            detail += f"; the value moves with {following(write.follows, 0)}"
    elif write.by_amount and not is_new:  # nothing precedes a creation
        if (amount := _amount(change)) is None:
            detail += ", or moves it by as much"
        else:
            condition = "and it has to end there" if exact else "if nothing comes first"
            label, detail = "adds", f"{amount:+} ({detail}, {condition})"
    if write.key_moves:
        detail += f"; the {'key' if write.path else 'slot'} depends on the block"
    return Line(label, change.name, detail, f"writes to {_whole_variable(change)}")


def _amount(change: Assignment) -> int | None:
    """None for a word that does not read as a number."""
    write = change.writes[0]
    if isinstance(change.type, Scalar) and type(change.after) is type(change.before) is int:
        return int(change.after - change.before)
    numbers = change.type is None and (change.before_text + change.after_text).isdecimal()
    return write.after - write.before if numbers else None


def _whole_variable(change: Assignment) -> str:
    if change.variable is None and not change.writes[0].path:
        return f"{change.name.rpartition(' slot ')[0]}'s unnamed slots"
    return change.name.partition("[")[0]
