"""The stopped releases that a later one takes over from."""

from itertools import takewhile

from shiftora.errors import NotKnownYet
from shiftora.evidence.release_log import MinedStep
from shiftora.rpc import calls
from shiftora.rpc.flight import ONE_LOOK, UNKNOWN_HASH, Flight, Landed, follow
from shiftora.workflows.check.landed import outcome_of
from shiftora.workflows.check.release.files import ReleaseFiles


def require_stopped_releases_unchanged(files: ReleaseFiles) -> None:
    """This release may be the rest of one, and so relies on which of its steps ran."""
    ours = files.log
    for log in takewhile(lambda each: each is not ours, files.manifest.releases):
        taken_over = log.state == "open" or log.closed_by == files.release.digest
        for mined in log.mined if taken_over else ():
            if not _still_holds(files, mined):
                raise NotKnownYet(
                    f"the chain no longer shows step {mined.step + 1} of the stopped release "
                    f"{log.preview_digest} as {files.out} has it; run the `shiftora deploy` of "
                    "that release again"
                )


def _still_holds(files: ReleaseFiles, mined: MinedStep) -> bool:
    """The record of a step that has only moved to another block is brought up to date."""
    hash_ = mined.transaction
    if not mined.ran:
        receipt = files.node.ask(calls.receipt(hash_))
        as_listed = receipt and (mined.verdict == "replaced" or not receipt.succeeded)
        return bool(as_listed) or hash_ == UNKNOWN_HASH
    if files.standing_block(hash_) or not (record := files.record_of(hash_)):
        return True
    if not isinstance(landed := follow(files.node, Flight(hash=hash_), ONE_LOOK), Landed):
        return False
    now = outcome_of(
        files.node, record.plan, landed, files.release.contracts, hash_, rechecked=True
    )
    if not now.record or now.finding.verdict != mined.verdict:
        return False
    files.enter_moved(hash_, landed.mined.header.number, now.record)
    return True
