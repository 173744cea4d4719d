"""Finding the steps of a salted release. Anyone may make them, in any order and at any nonce."""

from collections.abc import Sequence

from shiftora.errors import Refused
from shiftora.evidence.document import hash_of
from shiftora.evidence.effects import Emitted, NewContract
from shiftora.evidence.facts import Mined
from shiftora.evidence.judge.execution import execution_of
from shiftora.evidence.plan import Plan, PlannedStep, Step
from shiftora.evidence.release_log import MinedStep, ViewAnswer
from shiftora.rpc import calls
from shiftora.rpc.flight import UNKNOWN_HASH
from shiftora.workflows.check.origin import find_origin
from shiftora.workflows.check.release import views
from shiftora.workflows.check.release.conflicts import require_new_code
from shiftora.workflows.check.release.entries import new_entry
from shiftora.workflows.check.release.found import FoundSteps, is_made
from shiftora.workflows.check.release.stops import Resumable, views_differ
from shiftora.workflows.predict.proposal import Proposal


def find_contract(found: FoundSteps, name: str) -> bool:
    """Whether a salted contract is at its address, which proves its init code."""
    files, index = found.files, found.plan.contracts[name].step
    entry = files.manifest.contracts.get(name)
    is_of_another_release = entry and not files.is_ours(name)
    hash_ = entry.transaction_hash if entry else None
    header = files.standing_block(hash_) if hash_ else None
    if header and entry and entry.block == header.number and files.is_matched(str(hash_)):
        found.rely_on(header)
    elif not (is_of_another_release or _adopt(found, name)):
        files.add({}, dropped=[name])
        return False
    hash_ = files.manifest.contracts[name].transaction_hash or UNKNOWN_HASH
    if index is not None:
        found.steps.setdefault(index, MinedStep(step=index, transaction=hash_, verdict="matched"))
    return True


def _adopt(found: FoundSteps, name: str) -> bool:
    """Enter a salted contract that is at its address already."""
    files, index = found.files, found.plan.contracts[name].step
    part = _part_creating(found.release, [name])
    new, head = part.steps[0].creates[0], found.head()
    if not (code := found.node.ask(calls.code(new.address, head))):
        return False
    listed = files.manifest.contracts.get(name)
    if (origin := find_origin(found.node, new.address, head, listed)) is None:
        record = listed and files.record_of(listed.transaction_hash or UNKNOWN_HASH)
        if listed and not (record and record.verdict != "matched"):
            return True
        raise Resumable(
            f"{name} is at {new.address}, but the node does not say since when; use an archive "
            "node, or give the transaction that created it to `shiftora verify TX_HASH "
            "--against PREVIEW`"
        )
    if not listed:
        files.say(f"{name} is already at {new.address}")
        sent = origin.transaction
        if not (sent and found.plan.sender in (sent.sender, sent.to)):
            found.strangers.add(name)
    if origin.transaction and part.steps[0].data in origin.transaction.data:
        landed = found.wait_for(origin.transaction.hash, name)
        whole = part if index is None else part_made_by(found.release, landed.mined)
        outcome = found.judge(whole, landed)
        if not (is_made(outcome) and name in _names_in(found.release, whole)):
            outcome = found.judge(part, landed)
        if is_made(outcome):
            found.enter(indexes_of(found.release, outcome.plan), outcome)
        elif index is None:
            raise Refused(f"{name} is there, but not as previewed: {outcome.finding.reason}")
        else:
            found.note([index], outcome)
            return False
        return True
    # Another contract worked out the call to the factory, so no record can show it.
    require_new_code(new, name, code)
    hash_ = origin.transaction.hash if origin.transaction else None
    entry = new_entry(
        found.release, name, block=origin.block, runtime_hash=hash_of(code), transaction_hash=hash_
    )
    if not (listed and listed.block == origin.block):
        files.add({name: entry})
    return True


def require_views_as_previewed(found: FoundSteps) -> bool:
    """False if they are otherwise today, and the node has dropped the state that would excuse that.

    A stranger may have made a contract long ago, so it has to be as previewed when it is adopted.
    """
    files, release = found.files, found.release

    def diverged_at(block: int) -> list[ViewAnswer]:
        return views.read_afterwards(found.node, release, files.manifest, block)[1]

    if not (found.steps and views.is_shown(release) and (diverged := diverged_at(found.head()))):
        return True
    entries = filter(None, map(files.entry_of, found.steps))
    last = max(entries, key=lambda entry: entry.block)
    if found.strangers:
        files.add({}, dropped=found.strangers)  # or the next run would take them as checked
    elif views.has_state(found.node, release, last.block):
        diverged = diverged_at(last.block)
    else:
        return False
    if diverged:
        raise views_differ(release, diverged, last.transaction_hash or UNKNOWN_HASH)
    return True


def _names_in(release: Proposal, part: Plan) -> list[str]:
    return [release.directory.name(step.creates[0].address) for step in part.steps]


def indexes_of(release: Proposal, part: Plan) -> list[int]:
    """Where the steps of a part stand in the whole release."""
    indexes = (release.plan.contracts[name].step for name in _names_in(release, part))
    return [index for index in indexes if index is not None]


def _part_creating(release: Proposal, names: Sequence[str]) -> Plan:
    """The plan for these salted contracts, whoever creates them."""
    plan, steps = release.plan, []
    for name in names:
        creation, recipe = plan.contracts[name], release.recipes[name]
        if creation.step is not None:
            steps.append(plan.steps[creation.step])
            continue
        new = NewContract(address=creation.address, code_hash=str(creation.runtime_hash))
        events = None if recipe.build.has_own_constructor else list[Emitted]()
        steps.append(PlannedStep(**recipe.step._asdict(), events=events, creates=[new]))
    labels = release.directory.labels_for(steps)
    whole = plan.model_copy(update={"steps": steps, "labels": labels})
    return whole.part(range(len(steps)), release.digest).made_by(plan.sender)


def part_made_by(release: Proposal, mined: Mined) -> Plan:
    """The salted steps that a transaction comes closest to making. The judge has the say."""
    plan, sent = release.plan, mined.transaction
    made = execution_of(plan, mined).calls if plan.steps else None
    if made is None:
        named = [name for name, recipe in release.recipes.items() if recipe.salt]
        carried = [name for name in named if release.recipes[name].step.data in sent.data]
        return _part_creating(release, carried or named[:1])
    made = made or [Step(sent.to, sent.value, sent.data)]
    return release.part([n for n, each in enumerate(plan.steps) if each.step in made] or [0])
