"""A preview with its builds. One is made only if every figure in it follows from them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import eth_abi.abi
from eth_abi.exceptions import DecodingError
from eth_utils.hexadecimal import decode_hex, encode_hex

from shiftora.builds import registry
from shiftora.builds.build import Build
from shiftora.errors import BadInput, Refused
from shiftora.evidence import cost
from shiftora.evidence.creation import FACTORY, create2_address, created_address
from shiftora.evidence.preview import Creation, Preview
from shiftora.rpc import fees
from shiftora.rpc.signers import Unsigned
from shiftora.workflows.deploy.kept import build_file, build_hash_of, kept_build
from shiftora.workflows.deployment import UnknownBuild

AGAIN = "make a new preview"


@dataclass(frozen=True)
class Recipe:
    """All that decides what a creation sends."""

    build: Build
    arguments: bytes = b""
    salt: str | None = None

    @property
    def init_code(self) -> bytes:
        return self.build.init_code + self.arguments

    @property
    def to(self) -> str | None:
        return FACTORY if self.salt else None

    @property
    def calldata(self) -> bytes:
        return decode_hex(self.salt or "") + self.init_code

    def address(self, sender: str, nonce: int) -> str:
        if self.salt:
            return create2_address(decode_hex(self.salt), self.init_code)
        return created_address(sender, nonce)

    def figures(self) -> dict[str, Any]:
        """The fields of its `Creation` that no chain has a say in."""
        build, constructor = self.build, self.build.interface.constructor
        try:
            values = eth_abi.abi.decode(constructor.types, self.arguments)
        except (DecodingError, OverflowError, UnicodeDecodeError):
            values = None
        if values is None or constructor.encode(values) != self.arguments:
            raise Refused(f"the encoded arguments do not fit the constructor of {build.name}")
        return {
            "source_hash": build.source_hash,
            "init_code_hash": build.init_code_hash,
            "init_code_size": len(self.init_code),
            "runtime_size": build.runtime_size,
            "build_hash": build_hash_of(build),
            "arguments": constructor.shown(values),
            "encoded_arguments": encode_hex(self.arguments),
        }


@dataclass(frozen=True)
class Plan:
    preview: Preview
    recipes: dict[str, Recipe]

    @property
    def builds(self) -> list[Build]:
        return [recipe.build for recipe in self.recipes.values()]

    def transaction(self, name: str, nonce: int | None = None) -> Unsigned:
        """Only a salt leaves the nonce open."""
        preview, recipe, creation = self.preview, self.recipes[name], self.preview.contracts[name]
        nonce = creation.nonce if nonce is None else nonce
        assert nonce is not None
        return Unsigned(
            preview.chain_id, nonce, recipe.to, recipe.calldata, creation.gas_limit, preview.fee_cap
        )

    def transactions(self, first_nonce: int | None = None) -> dict[str, Unsigned]:
        """With a salt, they may start at another nonce than the previewed one."""
        moved = first_nonce if self.preview.salt else None
        return {
            name: self.transaction(name, None if moved is None else moved + n)
            for n, name in enumerate(self.preview.to_send)
        }

    def cautions(self) -> list[str]:
        """What a reader has to know before anything is signed."""
        said = []
        for name, creation in self.preview.contracts.items():
            build = self.recipes[name].build
            current = registry.current_builds().get(name, build)
            if 0 < build.number < current.number:
                said.append(
                    f"this is build {build.number} of {name}, and a newer one exists; "
                    f"a new preview would deploy build {current.number}"
                )
            if creation.runtime_hash is None:
                said.append(
                    f"the runtime hash of {name} cannot be known beforehand, as its immutables "
                    "depend on when it is created; the rest of its code is checked"
                )
            if creation.needs:
                said.append(
                    f"the constructor of {name} uses {' and '.join(creation.needs)}, so the node "
                    "cannot estimate it yet; its figures are from a local run, and are checked "
                    "again just before it is signed"
                )
        if self.preview.salt and any(build.has_own_constructor for build in self.builds):
            said.append(
                "with a salt, a constructor's msg.sender is the factory and not you, so any "
                "ownership or tokens that it gives to msg.sender are lost"
            )
        return said


def plan_of(preview: Preview, path: Path | None = None) -> Plan:
    """Hold a preview to its builds, and derive every figure again. No node is needed.

    `path` is the preview's file, beside which a user's own builds are kept.
    """
    order = [name for name, at in preview.contracts.items() if at.nonce is None] + preview.to_send
    recipes = {
        name: Recipe(
            _build(name, preview.contracts[name], path),
            decode_hex(preview.contracts[name].encoded_arguments),
            preview.salt,
        )
        for name in order
    }
    for name, recipe in recipes.items():
        _require_creation(preview, name, recipe)
    cap, creations = preview.fee_cap, preview.contracts.values()
    if (cap.max_priority_fee_per_gas or 0) > cap.max_fee_per_gas:
        raise Refused(f"the preview's tip is above its fee cap; {AGAIN}")
    worst = sum(cost.worst_cost(each.gas_limit, cap, each.rollup_fees) for each in creations)
    for key, wei in ("worst_cost", worst), ("shortfall", max(worst - preview.balance, 0)):
        if getattr(preview, key) != wei:
            raise Refused(
                f"the preview's {key} is {cost.ether(getattr(preview, key))}, but its other "
                f"figures give {cost.ether(wei)}; {AGAIN}"
            )
    plan = Plan(preview, recipes)
    if (preview.compiler, preview.settings) not in [(b.compiler, b.settings) for b in plan.builds]:
        raise Refused(f"the preview's compiler and settings are not those of its builds; {AGAIN}")
    return plan


def transactions(preview: Preview, path: Path | None = None) -> dict[str, Unsigned]:
    """What deploying a preview sends, by contract and in order."""
    return plan_of(preview, path).transactions()


def _build(name: str, creation: Creation, path: Path | None) -> Build:
    if creation.build_hash:
        if build := kept_build(path, name, creation.build_hash):
            return build
        file = build_file(path or Path(), name, creation.build_hash)
        raise BadInput(f"the build of {name} is missing; put {file} back, or {AGAIN}")
    build = registry.by_init_code_hash(creation.init_code_hash)
    if build is None or build.name != name:
        raise Refused(f"the preview's init code is not a packaged build of {name}; {AGAIN}")
    if build.runtime_hash != creation.runtime_hash:
        raise UnknownBuild.named_by("the preview", str(creation.runtime_hash), name)
    return build


def _require_creation(preview: Preview, name: str, recipe: Recipe) -> None:
    creation, sent, derived = preview.contracts[name], preview.to_send, recipe.figures()
    if creation.address != recipe.address(preview.sender, creation.nonce or 0):
        source = "salt" if preview.salt else "nonce"
        raise Refused(f"the preview's {name} address does not follow from its {source}; {AGAIN}")
    if not recipe.build.immutables_size:
        derived["runtime_hash"] = recipe.build.runtime_hash
    if name in sent:
        derived["nonce"] = (preview.contracts[sent[0]].nonce or 0) + sent.index(name)
        derived["needs"] = [each for each in sent[: sent.index(name)] if each in creation.needs]
        # A block's own limit may have cut the margin.
        most = fees.gas_limit(creation.gas)
        derived["gas_limit"] = min(max(creation.gas_limit, creation.gas), most)
    elif preview.salt:
        derived |= {"gas": 0, "gas_limit": 0, "rollup_fees": None, "needs": []}
    else:
        raise Refused(f"the preview's {name} has neither a nonce nor a salt; {AGAIN}")
    for key, value in derived.items():
        if getattr(creation, key) != value:
            raise Refused(
                f"the preview's {name} {key} does not follow from its build and its other "
                f"figures; {AGAIN}"
            )
