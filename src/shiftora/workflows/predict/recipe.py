"""A creation of a known build, and the step that makes it."""

from dataclasses import dataclass
from typing import Any

from eth_utils.hexadecimal import decode_hex, encode_hex

from shiftora.builds.build import Build
from shiftora.errors import Refused
from shiftora.evidence.creation import FACTORY
from shiftora.evidence.effects import NewContract
from shiftora.evidence.plan import PlannedStep, Step
from shiftora.evidence.preview_parts import Creation
from shiftora.workflows.store.builds import build_hash_of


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
    def step(self) -> Step:
        return Step(FACTORY if self.salt else None, 0, decode_hex(self.salt or "") + self.init_code)

    def figures(self, name: str) -> dict[str, Any]:
        """The fields of its `Creation` that no chain has a say in."""
        build, constructor = self.build, self.build.interface.constructor
        values = constructor.decode(self.arguments)
        if values is None or constructor.encode(values) != self.arguments:
            raise Refused(f"the encoded arguments do not fit the constructor of {build.name}")
        return {
            "build": None if build.name == name else build.name,
            "source_hash": build.source_hash,
            "init_code_hash": build.init_code_hash,
            "init_code_size": len(self.init_code),
            "runtime_size": build.runtime_size,
            "build_hash": build_hash_of(build),
            "arguments": constructor.shown(values),
            "encoded_arguments": encode_hex(self.arguments),
        }

    def adopted(self, name: str, address: str, runtime_hash: str | None) -> Creation:
        """Of a salted contract that is at its address already, and so takes no step."""
        return Creation(
            **self.figures(name),
            address=address,
            step=None,
            nonce=None,
            salt=self.salt,
            runtime_hash=runtime_hash,
        )


def creation_of(
    new: NewContract, figures: dict[str, Any], index: int, planned: PlannedStep, nonce: int
) -> Creation:
    """All that a preview says of a contract that a step creates. `figures` are its code's."""
    salt, own = planned.step.salt, {}
    if new.address == planned.contract:
        own = planned.model_dump(include={"gas", "gas_limit", "rollup_fees"})
        own["salt"] = salt and encode_hex(salt)
    runtime_hash = None if new.unknown_bytes else new.code_hash
    return Creation(
        **figures, **own, address=new.address, step=index, nonce=nonce, runtime_hash=runtime_hash
    )
