"""A release's views and rights after its last step, beside what its preview said of them."""

from collections.abc import Iterator

from shiftora.evidence.manifest import Manifest
from shiftora.evidence.release_log import ReleaseLog, ViewAnswer
from shiftora.evidence.rights import getter_of, rights_in
from shiftora.evidence.safe import NOBODY
from shiftora.evidence.summary import net_assignments
from shiftora.evidence.variables import Assignment
from shiftora.rpc import calls, snapshot
from shiftora.rpc.node import Node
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
        diverged += _rights_that_differ(node, release, rights, block)
    elif old and old.transactions == log.transactions:
        views, diverged = old.views, old.diverged_views
    return log.model_copy(update={"views": views, "diverged_views": diverged})


def rights_with_no_view(release: Proposal) -> dict[tuple[str, str], Assignment]:
    """The variables behind "Rights afterwards", such as a role's entry, by contract and name.
    Another account can undo one between two steps, where no step's own check would see it."""
    directory, found = release.directory, {}
    views = {(view.contract, view.name) for view in release.views}
    for each in net_assignments(release.plan.effects, directory, unchanged=True):
        write = each.writes[0]
        variables = directory.variables(write.address)
        has_view = (variables.contract, getter_of(each)) in views
        if not (write.varies or has_view) and any(rights_in(each, variables, release.plan.sender)):
            found[variables.contract, str(each.variable)] = each
    return found


def _rights_that_differ(
    node: Node, release: Proposal, rights: dict[tuple[str, str], Assignment], block: int
) -> Iterator[ViewAnswer]:
    held = node.batch(*(calls.storage(*each.writes[0].place, block) for each in rights.values()))
    for ((contract, name), right), word in zip(rights.items(), held, strict=True):
        write = right.writes[0]
        now = release.directory.variables(write.address).assignments(
            [write.going(write.after, word)], unchanged=True
        )
        actual = next((each.after for each in now if each.variable == name), hex(word))
        if actual != right.after:
            yield ViewAnswer(contract=contract, view=name, answer=actual)


def _block_with_state(node: Node, release: Proposal, hash_: str) -> int | None:
    """A transaction's block, if the node can still read the state that it left."""
    if (receipt := node.ask(calls.receipt(hash_))) is None:
        return None
    snapshot.pin(node, release.plan.chain_id, not_before=receipt.block)
    kept = node.ask(calls.read(NOBODY, b"", receipt.block).if_kept())
    return None if kept is None else receipt.block
