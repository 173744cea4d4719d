"""What a reader of a plan must not miss."""

from collections.abc import Iterator
from typing import Any

from eth_utils.address import is_checksum_address

from shiftora.builds import registry
from shiftora.builds.abi import AbiEntry
from shiftora.builds.standards import standard_event
from shiftora.evidence.creation import FACTORY
from shiftora.evidence.directory import Directory
from shiftora.evidence.judge.names import check_labels_alone, check_listing
from shiftora.evidence.plan import PlannedStep
from shiftora.evidence.rights import rights_after
from shiftora.evidence.summary import net_assignments, net_balances
from shiftora.rpc import calls
from shiftora.rpc.node import Call
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows.predict.proposal import Proposal

_BATCH = 45
_NAMES_LEFT_OUT = (
    "nothing at hand confirms the names in the file, so they are left out; --deployment or "
    "--address-book gives them"
)


def cautions_of(release: Proposal) -> list[str]:
    if release.plan.kind == "review":
        return _of_names(release)
    found = [*_of_contracts(release), *_of_steps(release), *_of_the_factory(release)]
    return list(dict.fromkeys([*found, *release.plan.script_cautions]))


def _of_names(review: Proposal) -> list[str]:
    plan, contracts = review.plan, review.contracts
    listing = contracts.listing
    check = check_listing(plan, listing) if listing else check_labels_alone(plan, contracts.book)
    if check.status != "not checked":
        return []
    return [_NAMES_LEFT_OUT if contracts.only_confirmed else check.reason]


def _of_contracts(release: Proposal) -> Iterator[str]:
    for name, creation in release.plan.contracts.items():
        if name not in release.recipes:
            yield (
                f"{name}, at {creation.address}, is unknown code: it matches no build in the "
                "project, the manifest or the package"
            )
            continue
        build = release.recipes[name].build
        current = registry.current_builds().get(build.name, build)
        if 0 < build.number < current.number:
            yield (
                f"this is build {build.number} of {build.name}, and a newer one exists; "
                f"a new preview would deploy build {current.number}"
            )


def _of_steps(release: Proposal) -> Iterator[str]:
    unused = release.plan.unused_addresses
    for index, planned in enumerate(release.plan.steps):
        directory = release.directory.during(planned)
        which, name = f"step {index + 1}", directory.name(str(planned.contract))
        if planned.data and not (planned.is_creation or directory.function(planned.step)):
            yield f"{which} calls a function of {name} that no known ABI declares"
        yield from (f"{which}: {warning}" for warning in directory.warnings(planned))
        for role, address in addresses_in(release, index):
            if address in unused and not _pays_a_booked_account(directory, planned, address):
                yield f"{role} in {which} is {address}, which has no code and no history"


def _pays_a_booked_account(directory: Directory, planned: PlannedStep, address: str) -> bool:
    """A first payment to someone whom the address book names is no typing mistake."""
    changes = net_balances(planned, directory).items()
    paid = any(account == address and change > 0 for (account, _), change in changes)
    return paid and address in directory.booked and not (planned.data and address == planned.to)


def _of_the_factory(release: Proposal) -> Iterator[str]:
    """With a salt, a constructor's `msg.sender` is the factory, which cannot use what it gets."""
    plan, directory = release.plan, release.directory
    views = [f"{it.contract}.{it.view}" for it in plan.changes or () if it.after == FACTORY]
    for view in views:
        yield (
            f"{view} will be the CREATE2 factory, so nobody can act as it; pass the owner to the "
            "constructor"
        )
    for planned in plan.steps:
        logs = (each.log for each in planned.events or ())
        for event in (directory.event(log) for log in logs if not standard_event(log.raw)):
            for field in (name for name, value in event.fields.items() if value == FACTORY):
                yield f"{event.name}.{field} of {event.emitter} is the CREATE2 factory, and not you"
    # What a standard's event means is known, so there only the outcome counts.
    if any(step.to == FACTORY for step in plan.steps):
        held = (each for each in _left_with_the_factory(release) if each not in views)
        yield from (f"the CREATE2 factory, and not you, is left with {each}" for each in held)
    if plan.salt and _may_favour_the_factory(release):
        yield (
            "with a salt, a constructor's msg.sender is the factory and not you, so any "
            "ownership or tokens that it gives to msg.sender are lost"
        )


def _left_with_the_factory(release: Proposal) -> Iterator[str]:
    plan, directory = release.plan, release.directory
    rights = rights_after(plan, net_assignments(plan.effects, directory), directory)
    yield from (it.what for it in rights if it.holder == FACTORY and it.fate != "loses")
    for (account, asset), change in net_balances(plan.effects, directory).items():
        if account == FACTORY and change > 0:
            yield f"tokens of {directory.name(asset)}"


def _may_favour_the_factory(release: Proposal) -> bool:
    """A plan shows what a constructor stores, but not what it makes an immutable."""
    builds = [build for build in release.builds_of() if build.has_own_constructor]
    for build in (each for each in builds if each.immutables_size):
        if not build.sources or any("msg.sender" in text for text in build.sources.values()):
            return True
    factory = int(FACTORY, 16).to_bytes(20)
    for planned in release.plan.steps if builds else ():
        words = [each.after.to_bytes(32) for each in planned.storage or ()]
        words += [lookup.key for each in planned.storage or () for lookup in each.path]
        if planned.storage is None or any(factory in word for word in words):
            return True
    return False


def addresses_in(release: Proposal, index: int) -> Iterator[tuple[str, str]]:
    """The addresses that a step names, each with its role: the recipient, or an argument."""
    planned = release.plan.steps[index]
    if planned.to and not planned.is_creation:
        yield "the recipient", planned.to
    entries: list[tuple[AbiEntry, Any]] = []
    # A preview from before storage was predicted knew no standard's arguments.
    readable = planned.storage is not None or release.directory.abis(str(planned.to))
    if readable and (function := release.directory.during(planned).function(planned.step)):
        entries.append((function, function.shown(function.arguments(planned.data) or ())))
    for name in (release.directory.name(new.address) for new in planned.creates):
        if name in release.recipes:
            constructor = release.recipes[name].build.interface.constructor
            entries.append((constructor, release.plan.contracts[name].arguments))
    for entry, values in entries:
        for name, type_ in zip(entry.names, entry.types, strict=True):
            if "address" in type_:
                yield from ((f"the argument {name}", each) for each in _addresses(values[name]))


def _addresses(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _addresses(item)
    elif isinstance(value, str) and is_checksum_address(value):
        yield value


def unused_addresses(snapshot: Snapshot, release: Proposal) -> list[str]:
    """A mistyped address, or one from another chain, looks like this."""
    indexes = range(len(release.plan.steps))
    named = (address for index in indexes for _, address in addresses_in(release, index))
    ours = {snapshot.account, *release.contracts.names}
    addresses = [each for each in dict.fromkeys(named) if each not in ours]
    reads, block = (calls.code, calls.nonce, calls.balance), snapshot.head.number
    asked: list[Call[Any]] = [read(address, block) for address in addresses for read in reads]
    answers = snapshot.node.in_batches(asked, _BATCH)
    return [address for n, address in enumerate(addresses) if not any(answers[3 * n : 3 * n + 3])]
