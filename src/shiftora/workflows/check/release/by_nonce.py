"""Finding the steps of a release that has no salt. Each has its own nonce."""

from shiftora.rpc import calls
from shiftora.rpc.flight import (
    ONE_LOOK,
    TOO_LONG_AGO,
    UNKNOWN_HASH,
    Flight,
    Landed,
    Sighting,
    follow,
)
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.check.release.found import FoundSteps
from shiftora.workflows.check.release.stops import Resumable


def find_step(found: FoundSteps, index: int) -> bool:
    """Whether this step is mined, or has lost its nonce."""
    if find_listed_step(found, index):
        return True
    release, nonce = found.release, found.release.nonce_of(index)
    if not is_spent(found, nonce):
        return False
    # A hash spares a search through old states.
    listed, entry = found.files.listed.get(index), found.files.entry_of(index)
    hash_ = listed.transaction if listed else entry and entry.transaction_hash
    flight = Flight(hash=hash_ or UNKNOWN_HASH, sender=found.plan.sender, nonce=nonce)
    taken_by, part = follow(found.node, flight, ONE_LOOK), release.part([index])
    if isinstance(taken_by, Landed):
        if taken_by.confirmations < found.wait.confirmations:
            taken_by = found.wait_for(taken_by.mined.transaction.hash, release.label(index))
        found.enter([index], outcome := found.judge(part, taken_by))
        if found.steps[index].ran:
            found.files.say(f"{release.label(index)} is mined, in {outcome.transaction_hash}")
    elif taken_by.verdict == "replaced" and taken_by != TOO_LONG_AGO:
        found.note([index], Outcome(taken_by, UNKNOWN_HASH, part, release.directory))
        found.files.add({}, [found.steps[index]])
    else:
        raise Resumable(
            f"the sender's nonce is {found.node.ask(calls.nonce(found.plan.sender, None))}, "
            f"not the previewed {nonce}, and the node does not show whether "
            f"{release.label(index)} took it, so a new preview could repeat that step; run "
            "this command again, with an archive node if that was long ago"
        )
    return True


def find_listed_step(found: FoundSteps, index: int) -> bool:
    """Whether the chain holds the transaction that the manifest lists for a step."""
    listed = found.files.listed
    if index not in listed or not listed[index].ran:
        return False
    hash_ = listed[index].transaction
    together = [number for number, each in listed.items() if each.transaction == hash_]
    header = found.files.standing_block(hash_)
    if header and found.files.needs_no_update(together, hash_):
        found.steps |= {number: listed[number] for number in together}
        found.rely_on(header)
        return True
    seen = Sighting(block=header.number, block_hash=header.hash) if header else None
    if not (seen or found.node.ask(calls.receipt(hash_))):
        return False
    landed = found.wait_for(hash_, found.release.label(index), seen)
    found.enter(together, found.judge(found.release.part(together), landed))
    return True


def is_spent(found: FoundSteps, nonce: int) -> bool:
    return found.node.ask(calls.nonce(found.plan.sender, found.head())) > nonce
