"""For code that matches no build: which one is nearest, and what probably sets the two apart."""

from collections.abc import Sequence
from typing import TypeVar

from shiftora.builds.abi import Abi
from shiftora.builds.artifacts import MALFORMED, Artifact
from shiftora.builds.build import Build
from shiftora.builds.bytecode import compiler_of, sources_hash, without_metadata_hash

Candidate = TypeVar("Candidate", bound=Artifact | Build)


def nearest(candidates: Sequence[Candidate], init_code: bytes) -> Candidate | None:
    """By the selectors of its functions, at least half of which have to be in the code."""
    own_hash = sources_hash(init_code)

    def likeness(candidate: Candidate) -> tuple[bool, int, bool]:
        try:
            selectors = [each.hash[:4].lstrip(b"\0") for each in Abi(candidate.abi).functions]
        except MALFORMED:
            selectors = []
        found = sum(selector in init_code for selector in selectors)
        same_source = own_hash is not None and own_hash == sources_hash(candidate.init_code)
        return same_source, 2 * found - len(selectors), found > 0

    ranked = [(likeness(each), each) for each in candidates]
    near = [(rank, each) for rank, each in ranked if rank[0] or rank[1:] >= (0, True)]
    return max(near, key=lambda pair: pair[0])[1] if near else None


def likely_cause(near: bytes, init_code: bytes) -> str:
    """Why some init code is not that of the nearest build."""
    if init_code.startswith(near):
        return "what follows its init code is not its constructor's arguments"
    ours, theirs = compiler_of(near), compiler_of(init_code)
    if ours and theirs and ours != theirs:
        return f"{ours} compiled that, and {theirs} this"
    if without_metadata_hash(init_code).startswith(without_metadata_hash(near)):
        return "their metadata differ, as after an edit to a comment"
    if not (own_hash := sources_hash(init_code)):
        return "its source or its settings differ; compile the project again"
    if own_hash == sources_hash(near):
        return "the same source was compiled with other settings"
    return "this was compiled from another text of it, or of a file that it imports"
