"""A release's views and rights after its last step, beside what its preview said of them."""

from shiftora.evidence.facts import NOBODY
from shiftora.evidence.manifest import Manifest
from shiftora.evidence.release_log import ReleaseLog, ViewAnswer
from shiftora.rpc import calls, snapshot
from shiftora.rpc.node import Node
from shiftora.workflows.check.release.rights import rights_with_no_view
from shiftora.workflows.predict.proposal import Proposal
from shiftora.workflows.predict.views import read_views


def with_views(
    node: Node, release: Proposal, manifest: Manifest, log: ReleaseLog, old: ReleaseLog | None
) -> ReleaseLog:
    """As they were after the last step's block. If the node has dropped that state, the old
    log's reading stands."""
    receipt = node.ask(calls.receipt(log.transactions[-1])) if is_shown(release) else None
    if receipt and has_state(node, release, receipt.block):
        views, diverged = read_afterwards(node, release, manifest, receipt.block)
    elif old and old.transactions == log.transactions:
        views, diverged = old.views, old.diverged_views
    else:
        return log
    return log.model_copy(update={"views": views, "diverged_views": diverged})


def is_shown(release: Proposal) -> bool:
    return bool(release.views or rights_with_no_view(release))


def read_afterwards(
    node: Node, release: Proposal, manifest: Manifest, block: int
) -> tuple[list[ViewAnswer], list[ViewAnswer]]:
    """Each view as the release was to leave it, and the views and rights that are otherwise."""
    views, diverged, rights = [], [], rights_with_no_view(release)
    exact = (change for change in release.plan.changes or () if not change.approximate)
    approved = {(change.contract, change.view): change.after for change in exact}
    read = read_views(node, release.views, block, manifest.contracts)
    for view, returned in zip(release.views, read, strict=True):
        actual, where = view.shown(returned), {"contract": view.contract, "view": view.name}
        answer = approved.get((view.contract, view.name), actual)
        if answer is not None:
            views.append(ViewAnswer(**where, answer=answer))
        if answer != actual:
            diverged.append(ViewAnswer(**where, answer=actual))
    held = node.in_batches([right.read_at(block) for right in rights])
    diverged += [
        ViewAnswer(contract=right.contract, view=right.name, answer=actual)
        for right, actual in zip(rights, held, strict=True)
        if actual not in (None, right.after)
    ]
    return views, diverged


def has_state(node: Node, release: Proposal, block: int) -> bool:
    snapshot.pin(node, release.plan.chain_id, not_before=block)
    return node.ask(calls.read(NOBODY, b"", block).if_kept()) is not None
