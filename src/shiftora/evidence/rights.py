"""Who can do what after a plan: owners, admins, roles, lists of accounts and allowances.

No layout says which variable is a right. One counts as such by its shape, by its name, or because
the source compares it with `msg.sender`.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from shiftora.builds.roles import DEFAULT_ADMIN_ROLE
from shiftora.builds.storage_types import Scalar
from shiftora.builds.values import ShownAddress
from shiftora.evidence.directory import Directory
from shiftora.evidence.facts import NOBODY
from shiftora.evidence.plan import Plan
from shiftora.evidence.preview_parts import Change
from shiftora.evidence.slots import ERC_1967
from shiftora.evidence.summary import account_text, token_amount
from shiftora.evidence.variables import Assignment, Variables

_NAMED_LIKE_A_RIGHT = re.compile(
    "owner|admin|govern|guardian|auth|manager|operator|controller|minter|pauser|keeper|signer"
    "|role|payee|treasury|beneficiary|recipient|receiver",
    re.IGNORECASE,
)
_ROLE = re.compile(r"(?:\w+\.)*(?:hasRole\[(\w+)\]|_roles\[(\w+)\]\.(?:hasRole|members))\[\w+\]")
_UNLIMITED = 2**255
_EVERYONE = "the zero address, which may mean anyone,"
"""A role that is granted to it is open to all in OpenZeppelin's timelock."""

Fate = Literal["gets", "keeps", "loses"]


class Right(NamedTuple):
    holder: str
    """An address, or the name of a role that administers another."""
    fate: Fate
    what: str
    """Such as `Vault.owner`, or `MINTER_ROLE in Token`."""
    contract: str = ""
    approximate: bool = False


def rights_after(
    plan: Plan, assignments: Iterable[Assignment], directory: Directory
) -> list[Right]:
    """Those that its steps change or use. Where storage has no names, views and logs stand in."""
    rights, stored = list[Right](), []
    unnamed = {at for step in plan.steps if step.storage is None for at in step.addresses}

    def add(found: Iterable[Right], contract: str, approximate: bool) -> None:
        rights.extend(it._replace(contract=contract, approximate=approximate) for it in found)

    for each in assignments:
        address = each.writes[0].address
        variables = directory.variables(address)
        varies = each.approximate or any(it.key_moves for it in each.writes)
        if found := [*rights_in(each, variables, plan.sender)]:
            stored.append((variables.contract, getter_of(each), each.after))
        add([*found, *_allowance(each, directory)], variables.contract, varies)
        if each.variable is None:
            unnamed.add(address)
    for view in views_of_rights(plan, directory):
        if (view.contract, view.view, view.after) not in stored:
            what = f"{view.contract}.{view.view}"
            add(_handover(view.before, view.after, what), view.contract, view.approximate)
    known = set(map(_identity, rights))
    for address in sorted(unnamed):
        contract = directory.name(address)
        logged = (it._replace(contract=contract) for it in _logged_rights(plan, directory, address))
        rights += [right for right in logged if _identity(right) not in known]
    return rights


def _identity(right: Right) -> tuple[str, str, str]:
    """A log knows neither the module of a variable, nor what is left of an allowance."""
    return right.holder, right.contract, right.what.partition(":")[0].rpartition(".")[2].strip("_")


def views_of_rights(plan: Plan, directory: Directory) -> list[Change]:
    addresses = {name: each.address for name, each in plan.existing.items()}
    addresses |= {name: each.address for name, each in plan.contracts.items()}
    return [
        view
        for view in plan.changes or ()
        if re.fullmatch("0x[0-9a-fA-F]{40}", str(view.after))
        and any(_handover(view.before, view.after, f".{view.view}"))
        and view.contract in addresses
        and (
            view.after == plan.sender
            or _is_named_like_a_right(view.view, directory.variables(addresses[view.contract]))
        )
    ]


def _is_named_like_a_right(name: str, variables: Variables) -> bool:
    compared = variables.layout.compared_with_sender if variables.layout else ()
    return name in compared or bool(_NAMED_LIKE_A_RIGHT.search(name))


def getter_of(change: Assignment) -> str:
    """The name that a view of it would have. No view with no arguments answers for an entry."""
    variable = change.variable or ""
    return "" if "[" in variable else variable.rpartition(".")[2].strip("_")


def rights_in(change: Assignment, variables: Variables, sender: str = "") -> Iterator[Right]:
    """Any plain variable that comes to hold the sender counts too."""
    type_, before, after = change.type, change.before, change.after
    if not (isinstance(type_, Scalar) and change.variable) or type_.meaning == "length":
        return
    name = re.sub(r"\[.*\]", "", change.variable).rpartition(".")[2]
    named = change.slot in ERC_1967 or _is_named_like_a_right(name, variables)
    if type_.abi_type == "address" and (named or (after == sender and not change.keys)):
        yield from _handover(before, after, change.name)
    elif type_.abi_type == "bytes32" and re.search("role_?admin|admin_?role", name, re.IGNORECASE):
        yield Right(change.after_text, "keeps" if before == after else "gets", change.name)
    elif change.keys and isinstance(holder := change.keys[-1], ShownAddress):
        key = variables.address_text(holder)
        head, _, member = change.name.rpartition(f"[{key}]")
        listed = head + f"[…]{member}" * bool(member)
        if type_.meaning == "flag" and type(before) is type(after) is int:
            for bit, flag in enumerate(type_.flags):
                yield from _held(holder, before >> bit & 1, after >> bit & 1, f"{flag} in {listed}")
        elif type_.abi_type == "bool":
            role = _ROLE.fullmatch(change.variable)
            what = f"{role[1] or role[2]} in {variables.contract}" if role else None
            yield from _held(holder, before, after, what or f"a place in {listed}")
        elif re.fullmatch("_?(wards|\\w*roles)", name, re.IGNORECASE):
            yield from _held(holder, before, before == after and after, f"{before} in {listed}")
            yield from _held(holder, False, before != after and after, f"{after} in {listed}")
        elif type(after) is int and re.match("_?roles", change.variable):  # as in AccessManager
            yield from _held(holder, before, after, f"a place in {listed}")


def _held(holder: str, before: object, after: object, what: str) -> Iterator[Right]:
    holder = _EVERYONE if holder == NOBODY else holder
    if before or after:
        yield Right(holder, "keeps" if before and after else "gets" if after else "loses", what)


def _handover(before: str | None, after: str, what: str) -> Iterator[Right]:
    """Of a right that one account holds. That a contract has no owner is worth saying too."""
    if before not in (None, NOBODY, after):
        yield Right(str(before), "loses", what)
    if after == NOBODY and what.endswith("]"):  # an emptied entry of a list
        return
    if {before, after} - {None, NOBODY} or re.search(r"\._?(owner|admin)$", what):
        yield Right(after, "keeps" if before == after != NOBODY else "gets", what)


def _allowance(change: Assignment, directory: Directory) -> Iterator[Right]:
    """One that is left higher than it was."""
    variable = str(change.variable).partition("[")[0]
    match change.keys:
        case [ShownAddress() as payer, ShownAddress() as spender] if "allow" in variable.lower():
            if type(change.before) is type(change.after) is int and change.after > change.before:
                token = change.writes[0].address
                yield _may_spend(spender, payer, change.after, token, directory)


def _may_spend(spender: str, payer: str, units: int, token: str, directory: Directory) -> Right:
    amount = token_amount(None if units >= _UNLIMITED else units, token, directory)
    return Right(spender, "gets", f"an allowance from {account_text(payer, directory)}: {amount}")


class RoleChange(NamedTuple):
    role: str
    role_name: str
    account: str
    granted: bool


def role_changes(plan: Plan, directory: Directory, address: str) -> Iterator[RoleChange]:
    """By the events of OpenZeppelin's and snekmate's access control, in order."""
    for name, values in _events_of(plan, directory, address):
        match name, values:
            case "RoleGranted" | "RoleRevoked", [str(role), ShownAddress() as account, _]:
                is_admin = role == DEFAULT_ADMIN_ROLE
                known = "DEFAULT_ADMIN_ROLE" if is_admin else directory.role_of(role)
                if re.fullmatch("0x[0-9a-f]{64}", role):
                    yield RoleChange(role, known or role, account, name == "RoleGranted")


def _logged_rights(plan: Plan, directory: Directory, address: str) -> Iterator[Right]:
    """By the events of roles, of owners and of ERC-20's allowances."""
    contract, allowances = directory.name(address), dict[tuple[str, str], int]()
    moves = [
        (each.account, f"{each.role_name} in {contract}", each.granted)
        for each in role_changes(plan, directory, address)
    ]
    for event in _events_of(plan, directory, address):
        match event:
            case "OwnershipTransferred", [ShownAddress() as old, ShownAddress() as new]:
                owners = ((at, holds) for at, holds in ((old, False), (new, True)) if at != NOBODY)
                moves += [(at, f"{contract}.owner", holds) for at, holds in owners]
            case "Approval", [ShownAddress() as payer, ShownAddress() as spender, int(units)]:
                allowances[payer, spender] = units
    held: dict[tuple[str, str], tuple[bool, bool]] = {}
    for holder, what, holds in moves:
        held[holder, what] = held.get((holder, what), (not holds,))[0], holds
    for (holder, what), (before, after) in held.items():
        yield from _held(holder, before, after, what)
    for (owner, taker), units in allowances.items():
        if units:  # a token need not log what is spent of it
            right = _may_spend(taker, owner, units, address, directory)
            yield right._replace(what=f"{right.what}, less what these steps spend")


def _events_of(
    plan: Plan, directory: Directory, address: str
) -> Iterator[tuple[str | None, list[Any]]]:
    """Each one's name and values. An NFT's `Approval`, with its fourth topic, is no allowance."""
    for log in (each.log for each in plan.effects.events or () if each.address == address):
        event = directory.event(log)
        if not (event.name == "Approval" and log.topics[3:]):
            yield event.name, [*event.fields.values()]
