"""The check `deployment`: a plan's chain, contracts and labels, against a manifest and its builds.

A file's labels decide what a reader sees, and no chain attests a name. So only the builds can show
that `amount` is the amount, or for a contract with no build, what the manifest keeps of it.
"""

from collections.abc import Iterator, Mapping, Sequence

from eth_utils.hexadecimal import decode_hex

from shiftora.builds.abi import Abi, AbiEntry
from shiftora.builds.registry import packaged
from shiftora.evidence.checks import PASSED, Check, failed, gravest, not_checked
from shiftora.evidence.effects import NewContract
from shiftora.evidence.facts import Facts, KnownContract, Listing
from shiftora.evidence.judge.contracts import unknown_build
from shiftora.evidence.labels import Label, name_clash
from shiftora.evidence.plan import Plan, PlannedStep
from shiftora.evidence.proxies import implementations_in

UNCONFIRMED = not_checked(
    "the names of its contracts, functions and fields are unchecked: they are the file's own "
    "word; --deployment checks them against the builds"
)


def deployment(plan: Plan, facts: Facts, created: bool) -> Check | None:
    if facts.listing:
        return check_listing(plan, facts.listing, created)
    return None if plan.only_moves else check_labels_alone(plan)


def check_labels_alone(plan: Plan, book: Mapping[str, Label] | None = None) -> Check:
    """With no manifest. The package vouches for a plain deployment of its own contracts."""
    names = {build.init_code: build.name for build in packaged()}
    deployed = {step.contract: names.get(step.step.init_code or b"") for step in plan.steps}
    proxies = implementations_in(plan.steps)
    checks = (
        _on_trust(label, [address, *proxies.get(address, ())], book or {})
        for address, label in plan.labels.items()
        if label != Label(name=deployed.get(address))
    )
    return gravest(
        [*_unused_entries(plan), *clashes(plan, Listing(plan.chain_id, {}, book or {})), *checks]
    )


def check_listing(plan: Plan, listing: Listing, created: bool = False) -> Check:
    """Unless they were `created`, the plan's new contracts never entered the manifest."""
    if plan.chain_id != listing.chain_id:
        return failed(
            f"wrong chain: the write is for chain {plan.chain_id}, and the manifest for "
            f"chain {listing.chain_id}"
        )
    absent = set() if created else {new.address for step in plan.steps for new in step.creates}
    checks = [check for step in plan.own_steps for check in _called(step, listing)]
    for step in plan.own_steps if created else ():
        named = (new for new in step.creates if plan.labels.get(new.address, Label()).name)
        checks += [_new_contract(new, step, listing.contracts.get(new.address)) for new in named]
    proxies = implementations_in(plan.steps)
    for address in plan.labels.keys() - absent:
        checks.append(_label(plan.labels[address], [address, *proxies.get(address, ())], listing))
    return gravest(
        [*clashes(plan, listing), *checks, *_unused_entries(plan), *_missing_events(plan, listing)]
    )


def clashes(plan: Plan, listing: Listing) -> Iterator[Check]:
    """A name from an address book must not pass for another contract's."""
    own = {address: label.name for address, label in plan.labels.items() if label.name}
    kept = {address: label.name for address, label in listing.labels.items() if label.name}
    listed = {address: known.name for address, known in listing.contracts.items()}
    for address in (at for at, label in plan.labels.items() if label.from_book):
        # A later release may take a name for a contract of its own, and earlier records still hold.
        others = [own] if kept.get(address) == own[address] else [own, kept, listed]
        for names in others:
            if clash := name_clash(own[address], address, names, plan.sender):
                yield failed(clash)


def _missing_events(plan: Plan, listing: Listing) -> Iterator[Check]:
    """A label that names the called contract must not leave one of its events unreadable."""
    for step in (step for step in plan.steps if step.traced):
        label, listed = plan.labels.get(str(step.to)), listing.contracts.get(str(step.to))
        if not (label and label.name and listed and listed.builds):
            continue
        for emitted in (each for each in step.events or () if each.address == step.to):
            declared = listed.builds[0].interface.event_for(emitted.log.raw)
            if declared and declared.entry not in label.abi:
                yield failed(f"the label of {label.name} leaves out the event {declared.name}")


def used_labels(plan: Plan) -> dict[str, Label]:
    """Its labels, less whatever describes nothing that a step does."""
    steps = [step for step in plan.steps if not step.move]
    addresses = plan.addresses_to_label(steps)
    abis = {at: Abi(label.abi) for at, label in plan.labels.items() if at in addresses}
    used: dict[str, dict[AbiEntry | None, None]] = {address: {} for address in abis}
    for step in steps:
        if step.to in abis and not step.is_creation:
            used[step.to][abis[step.to].function_for(step.data)] = None
        for log in (each.log for each in step.events or () if each.address in abis):
            used[log.address][abis[log.address].event_for(log.raw)] = None
    labels = {
        address: plan.labels[address].model_copy(update={"abi": [it.entry for it in entries if it]})
        for address, entries in used.items()
    }
    return {address: label for address, label in labels.items() if label.name or label.abi}


def _unused_entries(plan: Plan) -> Iterator[Check]:
    """A selector proves a name and its types, but only of an entry that the steps do use."""
    used = used_labels(plan)
    for address, label in plan.labels.items():
        if address not in used or any(entry not in used[address].abi for entry in label.abi):
            yield failed(f"the label of {address} describes something that no step does")


def _called(planned: PlannedStep, listing: Listing) -> Iterator[Check]:
    listed = listing.contracts.get(str(planned.to))
    if planned.move and not listed:
        yield failed(f"wrong contract: {planned.to} is not in the manifest")
    if listed and planned.runtime_hash not in (None, listed.runtime_hash):
        yield failed(f"wrong contract: the manifest has other code at {planned.to}")


def _label(label: Label, places: Sequence[str], listing: Listing) -> Check:
    """`places` are the label's address, and then those of the code that runs for it."""
    address = places[0]
    listed, kept = listing.contracts.get(address), listing.labels.get(address, Label())
    if listed and (label.from_book or label.name not in (None, listed.name)):
        return failed(f"the manifest calls {address} {listed.name}, not {label.name}")
    if not listed and label.name and not label.from_book:
        return failed(f"wrong contract: {label.name}, at {address}, is not in the manifest")
    if not listed and label.name and kept.name not in (None, label.name):
        return failed(f"the manifest calls {address} {kept.name}, not {label.name}")
    builds = [
        known.builds[0] for at in places if (known := listing.contracts.get(at)) and known.builds
    ]
    rest = [entry for entry in label.abi if not any(entry in build.abi for build in builds)]
    unbuilt = label.model_copy(update={"abi": rest, **({"name": None} if listed else {})})
    trusted = _on_trust(unbuilt, places, listing.labels)
    if rest and len(builds) == len(places) and (label.name or trusted != PASSED):
        what, name = f"{rest[0]['type']} {rest[0].get('name')}", listed.name if listed else address
        return failed(f"the stored {what} is not as the build of {name} declares it")
    if listed and not listed.builds and trusted != PASSED:
        return not_checked(unknown_build(listed.name, listed.runtime_hash))
    return trusted


def _on_trust(label: Label, places: Sequence[str], known: Mapping[str, Label]) -> Check:
    """A call by address and signature names nothing, and so needs nobody to vouch for it."""
    vouched = [entry for at in places if at in known for entry in known[at].abi]
    rest = Abi(entry for entry in label.abi if entry not in vouched)
    misnamed = label.name not in (None, known.get(places[0], Label()).name)
    named = misnamed or rest.events or any(each.names_anything for each in rest.functions)
    return UNCONFIRMED if named else PASSED


def _new_contract(new: NewContract, planned: PlannedStep, listed: KnownContract | None) -> Check:
    if listed is None or listed.entry is None:
        return failed(f"wrong contract: the manifest has nothing at {new.address}")
    if not new.unknown_bytes and new.code_hash != listed.runtime_hash:
        return failed(f"wrong contract: the manifest has other code at {new.address}")
    if listed.entry.build_hash and not listed.builds:
        return not_checked(unknown_build(listed.name, listed.runtime_hash))
    arguments = decode_hex(listed.entry.encoded_arguments)
    sent = planned.step.init_code if new.address == planned.contract else None
    init_codes = [build.init_code + arguments for build in listed.builds]
    if init_codes and not any(sent in (None, it) and new.may_come_from(it) for it in init_codes):
        return failed(f"{listed.name} was not created by the init code that the manifest names")
    return PASSED
