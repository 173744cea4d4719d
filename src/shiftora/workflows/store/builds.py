"""Users' own builds, which are kept beside a preview or a manifest."""

from contextlib import suppress
from pathlib import Path

from shiftora.builds import registry
from shiftora.builds.build import Build
from shiftora.errors import BadInput, Refused
from shiftora.evidence.document import digest_of
from shiftora.evidence.judge.contracts import not_packaged
from shiftora.evidence.manifest import Deployed, Manifest
from shiftora.evidence.preview_parts import Creation
from shiftora.workflows.store import documents


def build_hash_of(build: Build) -> str | None:
    """It covers the ABI and the sources too. A packaged build needs none."""
    return None if build.number else digest_of(build.as_json())


def build_file(beside: Path, name: str, build_hash: str) -> Path:
    """Named by content, so documents in one folder share builds and never overwrite them."""
    if Path(name).name != name or "\0" in name:
        raise BadInput(f"{name!r} is not a contract's name")
    return beside.parent / "builds" / f"{name}-{build_hash[2:14]}.json"


def keep_build(beside: Path, build: Build) -> None:
    if build_hash := build_hash_of(build):
        path, fields = build_file(beside, build.name, build_hash), build.as_json()
        documents.save_json(fields, path, fields.__eq__, f"the build of {build.name}")


def kept_build(beside: Path | None, name: str, build_hash: str) -> Build | None:
    """None if the file is not there. One that was altered is refused."""
    if beside is None or not (path := build_file(beside, name, build_hash)).exists():
        return None
    fields = documents.read_fields(path)
    try:
        build = Build.from_json(fields)
        intact = build.interface and build.source_path and build.as_json() == fields
    except Exception:  # a file of any other shape
        intact = False
    if not intact or build_hash_of(build) != build_hash or build.name != name:
        raise Refused(f"{path} was altered: it is not the build of {name} that {beside} names")
    return build


def build_of(name: str, creation: Creation, preview: Path | None) -> Build:
    """Of a contract that a preview creates."""
    name, again = creation.build or name, "make a new preview"
    if creation.build_hash:
        if build := kept_build(preview, name, creation.build_hash):
            return build
        file = build_file(preview or Path(), name, creation.build_hash)
        raise BadInput(f"the build of {name} is missing; put {file} back, or {again}")
    build = registry.by_init_code_hash(creation.init_code_hash)
    if build is None or build.name != name:
        raise Refused(f"the preview's init code is not a packaged build of {name}; {again}")
    if build.runtime_hash != creation.runtime_hash:
        raise Refused(not_packaged("the preview", str(creation.runtime_hash), name))
    return build


def builds_of(manifest: Manifest, name: str, path: Path | None) -> list[Build]:
    """The builds that a manifest's contract may be, oldest first. No node is needed.

    There are several only if packaged builds share the runtime code and none has the named init
    code. The `origin` check then settles it.
    """
    deployed = manifest.contract(name)
    name = deployed.build or name
    if not deployed.build_hash:
        builds = [each for each in registry.packaged() if _runs(deployed, name, each)]
        return [each for each in builds if each.init_code_hash == deployed.init_code_hash] or builds
    build = kept_build(path, name, deployed.build_hash)
    if build and not (
        _runs(deployed, name, build) and deployed.init_code_hash in (None, build.init_code_hash)
    ):
        raise Refused(f"the manifest's hashes of {name} are not those of its build")
    return [build] if build else []


def _runs(deployed: Deployed, name: str, build: Build) -> bool:
    return build.name == name and (
        build.has_immutables or deployed.runtime_hash == build.runtime_hash
    )


def builds_beside(document: Path) -> list[Build]:
    """Every intact build that is kept in a document's folder, whichever document it is for."""
    found = []
    for path in sorted((document.parent / "builds").glob("*-*.json")):
        with suppress(BadInput, Refused):
            name, fields = path.stem.rpartition("-")[0], documents.read_fields(path)
            found.append(kept_build(document, name, digest_of(fields)))
    return [build for build in found if build]
