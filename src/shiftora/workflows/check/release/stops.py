"""What a release says when it stops: why, what each mined step did, and how to go on."""

import json
import shlex
from collections.abc import Mapping, Sequence

from shiftora.errors import NotKnownYet, Refused, ShiftoraError
from shiftora.evidence.checks import Finding
from shiftora.evidence.cost import ether
from shiftora.evidence.release_log import MinedStep, ViewAnswer
from shiftora.evidence.summary import summary_json
from shiftora.text import plural
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.check.release.files import ReleaseFiles
from shiftora.workflows.check.release.rights import rights_with_no_view
from shiftora.workflows.predict.proposal import Proposal

_SHOWN = 12
"""The most steps that matched, and the most effects of one that did not, in a message."""


class Resumable(Refused):
    """The same command can go on from here. The message says so."""


def unsettled(subject: str, finding: Finding, hash_: str, more: str = "") -> ShiftoraError:
    return (Resumable if finding.verdict in ("reorged", "replaced") else NotKnownYet)(
        f"{subject} is {finding.verdict}: {finding.reason}; run this command again to resume{more}",
        verdict=finding.verdict,
        transaction_hash=hash_,
    )


def stopped_by(release: Proposal, mined: MinedStep, outcome: Outcome, next_nonce: int) -> Refused:
    label, reason = release.label(mined.step), outcome.finding.reason
    why = f"{label} {mined.verdict} in {mined.transaction}: {reason}"
    if mined.verdict == "replaced":
        nonce = release.nonce_of(mined.step)
        moved = f"the sender's nonce is {next_nonce}, not the previewed {nonce}"
        why = f"{moved}: another transaction took nonce {nonce} from {label} ({reason})"
    return Refused(why, verdict=mined.verdict, transaction_hash=mined.transaction)


def views_differ(release: Proposal, diverged: Sequence[ViewAnswer], last_hash: str) -> Refused:
    approved = {(each.contract, each.view): each.after for each in release.plan.changes or ()}
    approved |= {(each.contract, each.name): each.after for each in rights_with_no_view(release)}
    differences = (
        f"{each.contract}.{each.view} is {json.dumps(each.answer)}, not the previewed "
        + json.dumps(approved.get((each.contract, each.view)))
        for each in diverged
    )
    return Refused(
        f"the release diverged: after its last step, {'; '.join(differences)}",
        verdict="diverged",
        transaction_hash=last_hash,
    )


def explained(
    error: ShiftoraError,
    files: ReleaseFiles,
    mined: Sequence[MinedStep],
    unmatched: Mapping[int, Outcome],
) -> ShiftoraError:
    """The same error, with the steps that are mined and the command that gives the others."""
    release, total = files.release, len(files.release.plan.steps)
    ran = [each.step for each in mined if each.ran]
    facts = error.facts | {"steps": [each.model_dump() for each in mined]}
    cause = str(error).removesuffix(f"; {release.again}")
    message = f"{cause}; no step has run"
    if ran:
        first = "the first " * (ran == list(range(len(ran))))
        told = [index for index in ran if index in ran[-_SHOWN:] or index in unmatched]
        deeds = [_what_it_did(release, index, unmatched) for index in told]
        deeds += [f"{len(ran) - len(told)} more matched"] * (told != ran)
        message = (
            f"{cause}; {first}{plural(len(ran), 'step')} of {total} "
            f"{'is' if len(ran) == 1 else 'are'} made, and must not be made again: "
            + "; ".join(deeds)
        )
    if files.log and files.log.closed_by:
        message += f". A later release has closed it: {files.log.closed_by}"
    elif len(ran) == total:
        message += ". No step is left to send"
    elif isinstance(error, Refused) and not isinstance(error, Resumable):
        facts["next_command"] = command = _command_for_the_rest(files)
        message += f". To go on, make a new preview of only the rest: `{command}`"
    return type(error)(message, **facts)


def _what_it_did(release: Proposal, index: int, unmatched: Mapping[int, Outcome]) -> str:
    outcome = unmatched.get(index)
    step = f"step {index + 1} ({release.directory.title(release.plan.steps[index])})"
    if outcome is None:
        return f"{step} did as previewed"
    if outcome.finding.verdict != "diverged":
        return f"{step} ran, and is not checked"
    if unmatched.get(index - 1) is outcome:  # a batch's deeds are told once, under its first step
        return f"{step} ran in the same transaction"
    effects, directory = outcome.effects, release.directory
    did = [
        f"paid {ether(each.wei)} from {directory.name(each.payer)} to {directory.name(each.payee)}"
        for each in effects.payments or ()
    ]
    did += [f"created a contract at {each.address}" for each in effects.creates]
    for write in summary_json(effects, directory)["storage"]:
        where = f".{write['variable']}" if write["variable"] else f" slot {write['slot']}"
        did.append(f"set {write['contract']}{where} to {write['after']}")
    did += [f"logged {event}" for _, event in outcome.actual_events]
    if len(did) > _SHOWN:
        did[_SHOWN:] = ["more that its record shows"]
    doer = "its batch" if outcome.plan.steps[1:] else "it"
    return f"{step} ran and diverged" + f": {doer} {', '.join(did)}" * bool(did)


def _command_for_the_rest(files: ReleaseFiles) -> str:
    """It names no node, as a URL may hold a secret."""
    source = files.release.source
    words = ["shiftora", "preview", "--transactions", str(source or "PREVIEW")]
    words += ["--deployment", str(files.out)] if files.out and files.out.exists() else []
    words += ["--out", str(source.with_stem(f"{source.stem}-rest"))] if source else []
    return shlex.join(words)
