"""The judge: from a plan and facts to a verdict and its checks. It does no I/O.

`receipt.py` holds what the transaction did to the plan. The other modules make the checks that
say whether the plan, and the chain that the facts come from, deserve to be believed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from shiftora.evidence.checks import (
    Check,
    Checks,
    Finding,
    Report,
    Verdict,
    failed,
    gravest,
    not_checked,
)
from shiftora.evidence.directory import Directory
from shiftora.evidence.effects import Effects
from shiftora.evidence.facts import Facts, Mined
from shiftora.evidence.judge import contracts, names
from shiftora.evidence.judge.execution import delegates_of
from shiftora.evidence.judge.moves import JudgedWrite, each_move
from shiftora.evidence.judge.receipt import REVERTED, finding_on, reviewed_later
from shiftora.evidence.judge.state import check_effects, matched_by_amount
from shiftora.evidence.plan import Plan

_UNPREDICTED = not_checked("nothing predicted this transaction; --against takes its review")
_VERDICTS: dict[str, Verdict] = {"failed": "diverged", "not checked": "not checked"}
"""For a transaction whose receipt is as predicted, by the status of its `effects`."""


@dataclass(frozen=True)
class Judgement(Report):
    writes: Sequence[JudgedWrite] = ()


def judge(plan: Plan, facts: Facts, directory: Directory) -> Judgement:
    finding = finding_on(plan, facts.mined, facts.took_nonce, directory, facts.refusal)
    effects = _effects(plan, facts, directory) if finding.verdict == "matched" else None
    checks = _checks(plan, facts, directory, finding, effects)
    finding = _after_effects(finding, effects, plan, facts, directory)
    writes = _writes(plan, facts, directory, finding.verdict)
    origin = checks.get("origin")
    if finding.verdict == "diverged" and origin and origin.status == "failed":
        finding = Finding("diverged", f"{origin.reason}; {finding.reason}")  # the cause comes first
    judgement = Judgement(_with_context(finding, facts), writes).checked(checks)
    verdict = judgement.finding.verdict
    if judgement.failure or verdict in ("pending", "reorged", "not checked"):
        # No write is shown as matched on evidence that is itself in doubt.
        writes = [w._replace(verdict=verdict) if w.verdict == "matched" else w for w in writes]
    return Judgement(judgement.finding, writes, checks=checks)


def verdict_alone(plan: Plan, mined: Mined, took_nonce: bool, observed: Effects | None) -> Verdict:
    """What a record's own evidence gives, which is all that an offline reader has."""
    verdict = finding_on(plan, mined, took_nonce, Directory()).verdict
    effects = check_effects(plan, mined, observed, Directory()) if verdict == "matched" else None
    return _VERDICTS.get(effects.status, verdict) if effects else verdict


def _effects(plan: Plan, facts: Facts, directory: Directory) -> Check | None:
    check = check_effects(plan, facts.mined, facts.observed, directory, facts.observation.reason)
    return check and gravest([facts.observation if facts.observed else check, check])


def _after_effects(
    finding: Finding, effects: Check | None, plan: Plan, facts: Facts, directory: Directory
) -> Finding:
    if effects is None:
        return finding
    if effects.status == "failed":
        return Finding("diverged", effects.reason)
    if effects.status == "not checked" or facts.observed is None:
        unseen = "but what it did to storage and ether was not seen"
        return Finding("not checked", f"{finding.reason}, {unseen}: {effects.reason}")
    reason = f"{finding.reason}; storage and ether are as predicted"
    if moved := ", ".join(matched_by_amount(plan, facts.mined, facts.observed, directory)):
        reason += f", though {moved} began elsewhere, and moved by the predicted amount"
    return Finding("matched", reason + f" ({effects.reason})" * bool(effects.reason))


def _writes(plan: Plan, facts: Facts, directory: Directory, verdict: Verdict) -> list[JudgedWrite]:
    if plan.only_moves and not reviewed_later(plan, facts.mined):
        return each_move(plan, facts.mined.receipt.logs, directory, verdict)
    return [
        JudgedWrite(step.contract, plan.account_of(step), directory.title(step), verdict)
        for step in plan.steps
    ]


def _with_context(finding: Finding, facts: Facts) -> Finding:
    """Whatever a receipt says, it is no verdict unless the chain holds its block."""
    status = facts.status
    if status.finding:
        return status.finding
    if status.canonical.status == "failed":
        return Finding("diverged", status.canonical.reason)
    if facts.cause and (finding == REVERTED or finding.verdict == "diverged"):
        return finding._replace(reason=f"{finding.reason}; {facts.cause}")
    if finding.verdict != "matched":
        return finding
    reason, rules = finding.reason, facts.by_rules.get("rules")
    if rules and rules.status == "not checked":
        reason += ", but no known rules stand behind all of it"
    if status.canonical.status == "not checked":
        reason = f"if block {facts.mined.header.hash} is on the chain, {reason}"
    return Finding("matched", reason)


def _deployment(plan: Plan, facts: Facts, created: bool) -> Check | None:
    """It can find a fault with any plan, but vouches only for contracts that a manifest has."""
    check = names.deployment(plan, facts, created)
    own = {step.contract for step in plan.own_steps}
    called = own if plan.steps else {facts.mined.transaction.to}
    listed = facts.listing and called <= facts.listing.contracts.keys()
    return None if check and check.status == "passed" and not listed else check


def _afterwards(facts: Facts) -> Check | None:
    """A step may do as predicted, and yet end a release otherwise than its approver was shown."""
    for log in facts.listing.releases if facts.listing else ():
        if log.diverged_views and log.transactions[-1] == facts.mined.transaction.hash:
            views = ", ".join(f"{each.contract}.{each.view}" for each in log.diverged_views)
            return failed(f"the manifest says that its release did not leave {views} as previewed")
    return None


def _checks(
    plan: Plan, facts: Facts, directory: Directory, finding: Finding, effects: Check | None
) -> Checks:
    delegates = [contracts.multi_send(each, facts) for each in delegates_of(plan, facts.mined)]
    happened = finding.verdict in ("matched", "diverged")
    found = {  # in the order in which they are shown; None is a check that does not apply
        "inclusion": facts.inclusion,
        "effects": effects,
        "rules": None,
        "deployment": None,
        "canonical": facts.status.canonical,
        "code": None,
        "same_code": None,
        "origin": None,
        "before": None,
        "safe": gravest(delegates) if delegates else None,
    }
    if not facts.rechecked:
        found |= {
            "rules": facts.by_rules.get("rules") if plan.steps else _UNPREDICTED,
            "deployment": _deployment(plan, facts, created=happened),
            "before": None if finding.verdict == "replaced" else facts.by_rules.get("before"),
            "afterwards": _afterwards(facts),
        }
    created = finding.verdict == "matched"
    found |= contracts.code_and_origin(plan, facts, directory, created)
    return {name: check for name, check in found.items() if check}
