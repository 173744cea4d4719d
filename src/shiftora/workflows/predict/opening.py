"""Opening a plan's file. It is refused if it would show one thing and sign another."""

from pathlib import Path
from typing import Any

from eth_utils.hexadecimal import decode_hex, encode_hex

from shiftora.builds.build import Build
from shiftora.errors import BadInput, Refused
from shiftora.evidence.checks import PASSED
from shiftora.evidence.document import hash_of, kind_of
from shiftora.evidence.effects import WORD, NewContract
from shiftora.evidence.judge.names import check_labels_alone, check_listing
from shiftora.evidence.manifest import Manifest
from shiftora.evidence.plan import Plan, PlannedStep
from shiftora.evidence.preview_parts import Creation, outflows_of
from shiftora.rpc import fees
from shiftora.workflows.predict.proposal import Proposal
from shiftora.workflows.predict.recipe import Recipe, creation_of
from shiftora.workflows.rulebook import rulebook
from shiftora.workflows.store import documents
from shiftora.workflows.store.builds import build_of, builds_of
from shiftora.workflows.store.contracts import Contracts

_OF_UNKNOWN_CODE = {"source_hash", "init_code_hash", "init_code_size", "runtime_size"}


def open_file(path: Path, kind: str | None = None, contracts: Contracts | None = None) -> Proposal:
    """With no `kind`, it may be a review or a preview."""
    fields = documents.read_fields(path)
    kind = kind or ("preview" if kind_of(fields) == "preview" else "review")
    with documents.naming(path):
        return opened(fields, kind, path, contracts)


def opened(
    fields: dict[str, Any], kind: str, path: Path | None = None, contracts: Contracts | None = None
) -> Proposal:
    plan = documents.opened(Plan, fields, path, kind)
    return proposal_of(plan, fields["digest"], path, contracts or Contracts())


def proposal_of(plan: Plan, digest: str, path: Path | None, contracts: Contracts) -> Proposal:
    """`contracts` are those that a review has to agree with. No node is needed."""
    if plan.kind == "preview":
        return release_of(plan, digest, path)
    review = Proposal(plan, digest, contracts, source=path)
    if len(plan.steps) != 1 or not plan.approved or plan.steps[0].account or plan.preview_digest:
        raise BadInput("a review holds one step of its sender's, with a gas limit")
    if (rules := rulebook().check(plan, review.contracts)) not in (None, PASSED):
        raise Refused(rules.reason if rules else "")
    listing = review.contracts.listing
    names = check_listing(plan, listing) if listing else check_labels_alone(plan)
    if names.status == "failed":
        raise Refused(names.reason)
    return review


def release_of(plan: Plan, digest: str, path: Path | None) -> Proposal:
    """Every figure has to follow from the builds. A user's own are kept beside `path`."""
    recipes = {
        name: Recipe(build_of(name, each, path), decode_hex(each.encoded_arguments), each.salt)
        for name, each in plan.contracts.items()
        if each.source_hash
    }
    manifest = Manifest(chain_id=plan.chain_id, contracts=plan.existing)
    existing = {
        name: each for name in plan.existing for each in builds_of(manifest, name, path)[:1]
    }
    release = Proposal.of_release(plan, digest, recipes, existing, path)
    if (
        not plan.fee_cap
        or (plan.fee_cap.max_priority_fee_per_gas or 0) > plan.fee_cap.max_fee_per_gas
    ):
        raise release.stale("the preview's tip is above its fee cap")
    derived = dict(
        _adopted(release, name) for name, at in plan.contracts.items() if at.step is None
    )
    for index, planned in enumerate(plan.steps):
        _require_step(release, index, planned)
        named = release.contracts.names
        lasting = (new for new in planned.creates if new.address in named or not new.has_code(b""))
        derived |= dict(_created(release, index, new) for new in lasting)
    if derived.keys() != plan.contracts.keys() or plan.existing.keys() & derived:
        raise release.stale("the preview's contracts are not those that its steps create")
    for name, creation in derived.items():
        for key, value in creation:
            if getattr(plan.contracts[name], key) != value:
                raise release.stale(
                    f"the preview's {name} {key} does not follow from its build and its step"
                )
    paid = all(step.payments is not None for step in plan.steps)
    if paid and plan.outflows != outflows_of(plan.steps, plan.existing):
        raise release.stale("the preview's outflows do not follow from its steps")
    compilers: list[object] = [(build.compiler, build.settings) for build in release.builds_of()]
    if (plan.compiler, plan.settings) not in (compilers or [(None, {})]):
        raise release.stale("the preview's compiler and settings are not those of its builds")
    assert release.contracts.listing is not None
    if (names := check_listing(plan, release.contracts.listing, created=True)) != PASSED:
        raise release.stale(names.reason)
    return release


def _require_step(release: Proposal, index: int, planned: PlannedStep) -> None:
    plan, salt, gas = release.plan, planned.step.salt, planned.gas or 0
    own = planned.step.created_address(plan.sender, release.nonce_of(index))
    if own and [new.address for new in planned.creates[:1]] != [own]:
        source = "salt" if salt else "nonce"
        raise release.stale(f"the address in step {index + 1} does not follow from its {source}")
    if (
        planned.move
        or planned.account
        or (own and planned.returned is not None)
        # A block's own limit may have cut the margin.
        or not 0 < gas <= (planned.gas_limit or 0) <= fees.gas_limit(gas)
        or (plan.salt and (planned.value or encode_hex(salt or b"") != plan.salt))
    ):
        raise release.stale(f"the figures of the preview's step {index + 1} do not agree")


def _adopted(release: Proposal, name: str) -> tuple[str, Creation]:
    stated, recipe = release.plan.contracts[name], release.recipes.get(name)
    if not (recipe and release.plan.salt and recipe.salt == release.plan.salt):
        raise release.stale(f"the preview's {name} has neither a step nor a salt")
    address, build = str(recipe.step.created_address(release.plan.sender, 0)), recipe.build
    runtime_hash = stated.runtime_hash if build.has_immutables else build.runtime_hash
    return name, recipe.adopted(name, address, runtime_hash)


def _created(release: Proposal, index: int, new: NewContract) -> tuple[str, Creation]:
    planned, name = release.plan.steps[index], release.directory.name(new.address)
    stated, recipe = release.plan.contracts.get(name), release.recipes.get(name)
    sent = planned.step.init_code if new.address == planned.contract else None
    if stated is None or not _follows(stated, new, recipe, sent):
        raise release.stale(f"the preview's {name} does not follow from its build")
    figures = recipe.figures(name) if recipe else stated.model_dump(include=_OF_UNKNOWN_CODE)
    return name, creation_of(new, figures, index, planned, release.nonce_of(index))


def _follows(stated: Creation, new: NewContract, recipe: Recipe | None, sent: bytes | None) -> bool:
    """`sent` is the init code in the step, if the step itself creates the contract."""
    if recipe is None:
        as_stated = stated.init_code_hash, stated.init_code_size
        sent_as_stated = sent is None or as_stated == (hash_of(sent), len(sent))
        return sent_as_stated and new.init_code_hash in (None, stated.init_code_hash)
    build = recipe.build
    return (
        sent in (None, recipe.init_code)
        and new.may_come_from(recipe.init_code)
        and recipe.arguments.endswith(new.last_arguments)
        and _may_be_running(build, new)
    )


def _may_be_running(build: Build, new: NewContract) -> bool:
    """The hash leaves out whole words, counted from the end, from the first byte that varies."""
    hashed = build.runtime_size - new.unknown_bytes
    if hashed > build.fixed_size:  # it covers an immutable, which no build knows
        return True
    least = build.fixed_size - (WORD - 1 if build.immutable_spans else 0)
    return hashed >= least and new.code_hash == hash_of(build.runtime_code[:hashed])
