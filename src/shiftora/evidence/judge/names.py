"""The check `deployment`: a plan's chain, contracts and labels, against a manifest and its builds.

A file's labels decide what a reader sees, and no chain attests a name. So only the builds can show
that `amount` is the amount.
"""

from collections.abc import Iterator

from eth_utils.hexadecimal import decode_hex

from shiftora.builds.abi import Abi
from shiftora.builds.registry import packaged
from shiftora.evidence.checks import PASSED, Check, failed, gravest, not_checked
from shiftora.evidence.directory import Directory
from shiftora.evidence.effects import NewContract
from shiftora.evidence.facts import Facts, KnownContract, Listing
from shiftora.evidence.judge.contracts import unknown_build
from shiftora.evidence.plan import Label, Plan, PlannedStep

UNCONFIRMED = not_checked(
    "the names of its contracts, functions and fields are unchecked: they are the file's own "
    "word; --deployment checks them against the builds"
)


def deployment(plan: Plan, facts: Facts, created: bool) -> Check | None:
    if facts.listing:
        return check_listing(plan, facts.listing, created)
    return None if plan.only_moves else check_labels_alone(plan)


def check_labels_alone(plan: Plan) -> Check:
    """With no manifest. The package vouches for a plain deployment of its own contracts."""
    names = {build.init_code: build.name for build in packaged()}
    deployed = {step.contract: names.get(step.step.init_code or b"") for step in plan.steps}
    checks = (
        PASSED if label == Label(name=deployed.get(address)) else _unlisted(label)
        for address, label in plan.labels.items()
    )
    return gravest([*_unused_entries(plan), *checks])


def check_listing(plan: Plan, listing: Listing, created: bool = False) -> Check:
    """Unless they were `created`, the plan's new contracts never entered the manifest."""
    if plan.chain_id != listing.chain_id:
        return failed(
            f"wrong chain: the write is for chain {plan.chain_id}, and the manifest for "
            f"chain {listing.chain_id}"
        )
    # A bundle may also hold strangers' moves on other deployments.
    ours = [step for step in plan.steps if step.approved or not step.account]
    absent = set() if created else {new.address for step in plan.steps for new in step.creates}
    checks = [check for step in ours for check in _called(step, listing)]
    for step in ours if created else ():
        named = (new for new in step.creates if plan.labels.get(new.address, Label()).name)
        checks += [_new_contract(new, step, listing.contracts.get(new.address)) for new in named]
    for address in plan.labels.keys() - absent:
        checks.append(_label(address, plan.labels[address], listing.contracts.get(address)))
    return gravest([*checks, *_unused_entries(plan), *_missing_events(plan, listing)])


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


def _unused_entries(plan: Plan) -> Iterator[Check]:
    """A selector proves a name and its types, but only of an entry that the steps do use."""
    used = Directory().with_labels(plan.labels).labels_for(plan.steps)
    for address, label in plan.labels.items():
        if address not in used or any(entry not in used[address].abi for entry in label.abi):
            yield failed(f"the label of {address} describes something that no step does")


def _called(planned: PlannedStep, listing: Listing) -> Iterator[Check]:
    listed = listing.contracts.get(str(planned.to))
    if planned.move and not listed:
        yield failed(f"wrong contract: {planned.to} is not in the manifest")
    if listed and planned.runtime_hash not in (None, listed.runtime_hash):
        yield failed(f"wrong contract: the manifest has other code at {planned.to}")


def _label(address: str, label: Label, listed: KnownContract | None) -> Check:
    if listed is None:
        missing = f"wrong contract: {label.name}, at {address}, is not in the manifest"
        return failed(missing) if label.name else _unlisted(label)
    if label.name not in (None, listed.name):
        return failed(f"the manifest calls {address} {listed.name}, not {label.name}")
    if _unlisted(Label(abi=label.abi)) == PASSED and not (label.name and listed.builds):
        return PASSED
    if not listed.builds:
        return not_checked(unknown_build(listed.name, listed.runtime_hash))
    for entry in (each for each in label.abi if each not in listed.builds[0].abi):
        what = f"{entry['type']} {entry.get('name')}"
        return failed(f"the stored {what} is not as the build of {listed.name} declares it")
    return PASSED


def _unlisted(label: Label) -> Check:
    """A call by address and signature names nothing, and so needs nobody to vouch for it."""
    abi = Abi(label.abi)
    named = label.name or abi.events or any(each.names_anything for each in abi.functions)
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
