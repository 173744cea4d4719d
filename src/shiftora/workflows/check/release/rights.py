"""The rights that a preview shows and that no view with no arguments gives, such as a role.

Another account can undo one between two steps, where no step's own check would see it.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from eth_utils.hexadecimal import decode_hex

from shiftora.builds.standards import standard_abi
from shiftora.evidence.facts import quantity
from shiftora.evidence.rights import RoleChange, getter_of, rights_in, role_changes
from shiftora.evidence.summary import net_assignments
from shiftora.evidence.variables import Assignment, Variables
from shiftora.rpc import calls
from shiftora.rpc.node import Call
from shiftora.workflows.predict.proposal import Proposal


class ShownRight(NamedTuple):
    contract: str
    name: str
    after: Any
    read_at: Callable[[int], Call[Any]]
    """What it is in a block. The answer is None if the contract has no way to tell."""


def rights_with_no_view(release: Proposal) -> list[ShownRight]:
    """Each is read from its slot; or, if only its event names it, by `hasRole`."""
    directory, found, unnamed = release.directory, [], set()
    views = {(view.contract, view.name) for view in release.views}
    for each in net_assignments(release.plan.effects, directory, unchanged=True):
        write = each.writes[0]
        variables = directory.variables(write.address)
        if each.variable is None:
            unnamed.add(write.address)
        has_view = (variables.contract, getter_of(each)) in views
        if not (write.varies or has_view) and any(rights_in(each, variables, release.plan.sender)):
            found.append(_in_storage(each, variables))
    return found + [right for at in sorted(unnamed) for right in _logged_roles(release, at)]


def _in_storage(right: Assignment, variables: Variables) -> ShownRight:
    """One that holds the time of its grant has only to be set."""
    write = right.writes[0]
    is_a_time = write.follows and not right.offset

    def value_in(word: str) -> Any:
        now = variables.assignments([write.going(write.after, quantity(word))], unchanged=True)
        value = next((each.after for each in now if each.variable == right.variable), word)
        return right.after if is_a_time and value else value

    def read_at(block: int) -> Call[Any]:
        return replace(calls.storage(*write.place, block), parse=value_in)

    return ShownRight(variables.contract, str(right.variable), right.after, read_at)


def _logged_roles(release: Proposal, address: str) -> Iterator[ShownRight]:
    directory = release.directory
    last = {(it.role, it.account): it for it in role_changes(release.plan, directory, address)}
    for change in last.values():
        name = f"hasRole({change.role_name}, {change.account})"
        read_at = partial(_has_role, address, change)
        yield ShownRight(directory.name(address), name, change.granted, read_at)


def _has_role(address: str, change: RoleChange, block: int) -> Call[Any]:
    view = next(each for each in standard_abi().functions if each.name == "hasRole")

    def answer_in(returned: str) -> Any:
        return next(iter(view.results(decode_hex(returned)) or ()), None)

    query = view.calldata([decode_hex(change.role), change.account])
    return replace(calls.read(address, query, block), parse=answer_in).optional()
