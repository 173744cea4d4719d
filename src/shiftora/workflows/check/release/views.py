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
    views, diverged, rights = [], [], rights_with_no_view(release)
    shown = release.views or rights
    block = _block_with_state(node, release, log.transactions[-1]) if shown else None
    if block is not None:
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
    elif old and old.transactions == log.transactions:
        views, diverged = old.views, old.diverged_views
    return log.model_copy(update={"views": views, "diverged_views": diverged})


def _block_with_state(node: Node, release: Proposal, hash_: str) -> int | None:
    """A transaction's block, if the node can still read the state that it left."""
    if (receipt := node.ask(calls.receipt(hash_))) is None:
        return None
    snapshot.pin(node, release.plan.chain_id, not_before=receipt.block)
    kept = node.ask(calls.read(NOBODY, b"", receipt.block).if_kept())
    return None if kept is None else receipt.block
