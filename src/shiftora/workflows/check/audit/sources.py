"""Compiling a manifest's kept sources again. The `code` check ties each build to the chain."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from shiftora.builds.build import Build, proxy_target
from shiftora.errors import ShiftoraError
from shiftora.evidence.document import checksummed
from shiftora.workflows.store import documents
from shiftora.workflows.store.contracts import Contracts
from shiftora.workflows.store.explorers import doubt_about_input, input_file, is_published


class SourceFault(NamedTuple):
    contract: str
    reason: str


def source_faults(contracts: Contracts) -> list[SourceFault]:
    found = []
    for address, name in contracts.names.items():
        try:
            build = contracts.build_at(address)
            reasons = [*_faults(contracts, name, build)] if build else ["no source is kept for it"]
        except ShiftoraError as error:
            reasons = [str(error)]
        found += [SourceFault(name, reason) for reason in reasons]
    return found


def not_compiled(contracts: Contracts) -> list[str]:
    """The contracts whose kept code is all that is checked, as Shiftora cannot compile them."""
    found = []
    for address, name in contracts.names.items():
        with suppress(ShiftoraError):  # `source_faults` reports it
            if (build := contracts.build_at(address)) and not build.can_be_compiled:
                found.append(name)
    return found


def _faults(contracts: Contracts, name: str, build: Build) -> Iterator[str]:
    if doubt := doubt_about_input(build):
        yield f"its kept source {doubt}"
    if build.form == "proxy" and (target := proxy_target(build.runtime_code)):
        behind = contracts.build_at(checksummed(f"0x{target.hex()}"))
        if behind is None or behind.source_hash != build.source_hash:
            yield "it forwards to other code than its kept source"
    if contracts.path is None:
        return
    if (path := input_file(contracts.path, name)).exists():
        fields = documents.read_fields(path)
        if doubt := doubt_about_input(build, fields) if fields else "is empty":
            yield f"{path} {doubt}"
    elif _was_published(contracts, build):
        yield f"{path} is missing; put it back"


def _was_published(contracts: Contracts, build: Build) -> bool:
    """A manifest that logs no release is another tool's, or older than the explorers' files. A
    blueprint has had such a file for as long as builds have had a layout."""
    logs_releases = bool(contracts.manifest and contracts.manifest.releases)
    return logs_releases and is_published(build) and not (build.form and build.layout is None)
