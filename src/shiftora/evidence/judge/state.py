"""The check `effects`: what a transaction did to storage and ether, and which code it created."""

from shiftora.evidence.checks import PASSED, Check, failed, not_checked
from shiftora.evidence.compare import began_elsewhere, compare
from shiftora.evidence.directory import Directory
from shiftora.evidence.effects import BlockTime, Effects
from shiftora.evidence.facts import Mined
from shiftora.evidence.judge.moves import pair_up
from shiftora.evidence.plan import Plan


def needs_observing(plan: Plan) -> bool:
    return any(step.storage is not None for step in plan.steps)


def check_effects(
    plan: Plan, mined: Mined, observed: Effects | None, directory: Directory, why_unseen: str = ""
) -> Check | None:
    """None if nothing was predicted but what a receipt shows."""
    if not needs_observing(plan):
        return None
    if observed is None or None in (observed.storage, observed.payments) or not observed.traced:
        return not_checked(why_unseen or "no trace of it was kept; --rpc may give one")
    expected = _expected(plan)
    strangers = any(write.planned is None for write in pair_up(plan, mined.receipt.logs))
    if strangers or any(step.storage is None for step in plan.steps):
        # The other steps, such as other wallets' moves, are held to their events alone.
        ours = {write.place for write in expected.storage or ()}
        storage = [write for write in observed.storage or () if write.place in ours]
        unpredicted = any(step.storage is None and not step.move for step in plan.steps)
        others = {"traced": False, "payments": None} if unpredicted else {}
        observed = observed.model_copy(update={"storage": storage, **others})
    seen, when = _with_mined_logs(observed, mined), BlockTime.of(mined.header)
    for difference in compare(expected.model_copy(update={"events": None}), seen, when, directory):
        return failed(difference.text)
    return PASSED


def matched_by_amount(
    plan: Plan, mined: Mined, observed: Effects, directory: Directory
) -> list[str]:
    """The variables that began elsewhere than predicted, and moved by the predicted amount."""
    seen, when = _with_mined_logs(observed, mined), BlockTime.of(mined.header)
    writes = began_elsewhere(_expected(plan), seen, when)
    return [directory.variables(write.address).name(write) for write in writes]


def _expected(plan: Plan) -> Effects:
    return Effects.together([step for step in plan.steps if step.storage is not None])


def _with_mined_logs(observed: Effects, mined: Mined) -> Effects:
    """A key that moves with the block is looked for among their words."""
    return observed.model_copy(update={"events": Effects.logging(mined.receipt.logs).events})
