"""Gathering the facts about a mined transaction, and putting them to the judge."""

from dataclasses import replace

from shiftora.errors import ShiftoraError
from shiftora.evidence.checks import PASSED, failed, not_checked
from shiftora.evidence.directory import Directory
from shiftora.evidence.facts import ContractOnChain, Facts, KnownContract, Mined
from shiftora.evidence.judge import judge
from shiftora.evidence.judge.contracts import shows_its_creations
from shiftora.evidence.judge.execution import delegates_of
from shiftora.evidence.judge.state import needs_observing
from shiftora.evidence.plan import Plan
from shiftora.rpc import calls
from shiftora.rpc.node import Node, NodeError
from shiftora.workflows.check.observation import NotObserved, observed_effects
from shiftora.workflows.check.origin import origin_of
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.rulebook import Case, directory_of, rulebook
from shiftora.workflows.store.contracts import Contracts


def hear(case: Case, facts: Facts) -> Outcome:
    """`facts` are those of the transaction and its block. The rules and the node add the rest."""
    ruling, contracts, mined = rulebook().examine(case), case.contracts, case.mined
    plan, directory = ruling.plan, directory_of(ruling.plan, contracts, ruling.narrators)
    facts = replace(
        facts,
        rechecked=case.rechecked,
        missing=case.missing,
        listing=contracts.listing,
        known=_known_contracts(plan, contracts, directory),
        by_rules=ruling.checks,
        refusal=ruling.refusal,
    )
    if node := case.node:
        cause = ruling.cause or (None if mined.receipt.succeeded else _why_it_reverted(node, mined))
        facts = replace(facts, contracts=_contracts_on_chain(node, case, plan, facts), cause=cause)
        if mined.receipt.succeeded and (needs_observing(plan) or not plan.steps):
            facts = _with_observation(node, plan, facts)
    judgement = judge(plan, facts, directory)
    diverged = judgement.finding.verdict == "diverged" and not judgement.failure
    trusted = "code" in judgement.reasons("passed")
    if ruling.doubt and not case.plan.steps and trusted and (ruling.refusal or diverged):
        raise ruling.doubt
    return Outcome(
        judgement.finding,
        mined.transaction.hash,
        plan,
        directory,
        mined,
        judgement.writes,
        facts.status.confirmations,
        ruling.board_changed,
        observed=facts.observed,
        checks=judgement.checks,
    )


def _with_observation(node: Node, plan: Plan, facts: Facts) -> Facts:
    """A record's own observation stands only while the node cannot show the transaction."""
    try:
        observed = observed_effects(node, plan, facts.mined)
    except NotObserved as why:
        return facts if facts.observed else replace(facts, observation=not_checked(why))
    belied = failed("the record's observation is not what the chain shows")
    check = PASSED if facts.observed in (None, observed) else belied
    return replace(facts, observed=observed, observation=check)


def _known_contracts(
    plan: Plan, contracts: Contracts, directory: Directory
) -> dict[str, KnownContract]:
    known = {}
    for planned in plan.steps:
        # A name from an address book says nothing of the code at the address.
        ours = directory.name(str(planned.to)) != planned.to and planned.to not in directory.booked
        if planned.to and (planned.move or ours):
            name = directory.name(planned.to)
            known[planned.to] = contracts.at(planned.to, planned.runtime_hash, name)
        for new in planned.creates:
            runtime_hash = None if new.unknown_bytes else new.code_hash
            known[new.address] = contracts.at(
                new.address, runtime_hash, directory.name(new.address)
            )
    return known


def _contracts_on_chain(
    node: Node, case: Case, plan: Plan, facts: Facts
) -> dict[str, ContractOnChain]:
    """After the runner's recheck, only what the transaction itself did is left to learn."""
    mined, head = case.mined, case.head
    created = [new.address for s in plan.steps for new in s.creates if mined.receipt.succeeded]
    called = [step.to for step in plan.steps if not (step.is_creation or case.rechecked)]
    delegates = delegates_of(plan, mined)
    addresses = list(dict.fromkeys(filter(None, (*called, *created, *delegates))))
    codes = node.batch(*(calls.code(address, head) for address in addresses))
    evident, found = bool(created) and shows_its_creations(plan, mined), {}
    for address, code in zip(addresses, codes, strict=True):
        contract, known = ContractOnChain(code), facts.known.get(address)
        if address in created and case.rechecked:
            contract = contract._replace(fault=rulebook().fault_of_new(node, address, code, head))
        if known and code and (address in called or not evident):
            contract = contract._replace(origin=origin_of(node, case.contracts, known, head))
        if address in delegates:
            earlier = calls.code(address, mined.header.number - 1).if_kept()
            contract = contract._replace(code_before=node.ask(earlier))
        found[address] = contract
    return found


def _why_it_reverted(node: Node, mined: Mined) -> str | None:
    """A receipt does not say why it reverted. A call runs only between blocks, so it is tried
    before this one and after it."""
    for block in (mined.header.number - 1, mined.header.number):
        try:
            node.ask(calls.run_again(mined.transaction, block), retry=False)
        except NodeError as error:
            if any(word in error.said.lower() for word in ("revert", "gas", "evm")):
                return f"run again at block {block}, the node says: {error.said}"
        except ShiftoraError:
            return None
    return None
