"""The files for block explorers, which are kept beside a manifest."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from shiftora.builds import registry
from shiftora.builds.build import BLUEPRINT_PREAMBLE, Build, proxy_target
from shiftora.builds.compiler import DoesNotCompile, NoCompiler, compile_input
from shiftora.errors import Refused
from shiftora.evidence.manifest import Deployed
from shiftora.workflows.store import documents
from shiftora.workflows.store.builds import keep_build

_RELEASED_AS = {"0.4.0+commit.e9db8d9": "0.4.0+commit.e9db8d9f"}
"""Sourcify goes by the name of the released program, and this package reports a shorter commit."""


def sources_beside(manifest: Path) -> Path:
    return manifest.with_name(f"{manifest.stem}-sources")


def input_file(manifest: Path, name: str) -> Path:
    return sources_beside(manifest) / f"{name}.json"


def doubt_about_input(build: Build, standard_input: dict[str, Any] | None = None) -> str | None:
    """Why an input, by default the build's own, may not be the source of the build's code."""
    if build.number and standard_input in (None, build.standard_input):
        return None  # a packaged build was made from its input
    try:
        compiled = compile_input(standard_input or build.standard_input, build.compiler)
    except NoCompiler as error:
        return f"is not checked: {error}"
    except DoesNotCompile as error:
        return f"does not compile: {error}"
    if build.form == "proxy":  # the contract behind it is checked in its own right
        same = proxy_target(build.runtime_code) is not None
    elif build.form == "blueprint":
        same = build.runtime_code == BLUEPRINT_PREAMBLE + compiled.init_code
    else:
        same = compiled[:2] == (build.init_code, build.runtime_code)
    if not same:
        return "does not compile to the deployed code"
    # No chain attests a name, so this is what ties the names in every record to the source.
    declared = all(entry in (compiled.abi or ()) for entry in build.abi)
    return None if declared or standard_input else "does not compile to the build's ABI"


def keep_published(
    manifest: Path, name: str, build: Build, deployed: Deployed, say: Callable[[str], None]
) -> None:
    """A contract's build, and its files for explorers."""
    keep_build(manifest, build)
    if build.form:  # no explorer takes a source for a blueprint or a proxy
        return
    if doubt := doubt_about_input(build):
        say(f"Warning: the explorers' input for {name} {doubt}")
    try:
        keep_sources(manifest, name, build, deployed)
    except Refused as refusal:
        say(f"The explorers' files of {name} were not all written: {refusal}")


def keep_sources(manifest: Path, name: str, build: Build, deployed: Deployed) -> None:
    """The standard-JSON input, and the rest of what each explorer's API asks for, in its words."""
    version = build.compiler.removeprefix("vyper ")
    identifier = f"{build.source_path}:{build.name}"
    creation = deployed.transaction_hash
    forms = {
        "sourcify": {
            "compilerVersion": _RELEASED_AS.get(version, version),
            "contractIdentifier": identifier,
            **({"creationTransactionHash": creation} if creation else {}),
        },
        "etherscan": {
            "codeformat": "vyper-json",
            "compilerversion": f"vyper:{version.partition('+')[0]}",
            "optimizationUsed": "0" if build.settings.get("optimize") == "none" else "1",
            "contractname": identifier,
            "contractaddress": deployed.address,
            "constructorArguments": deployed.encoded_arguments[2:],
        },
    }

    def is_our_input(fields: dict[str, Any]) -> bool:
        """Users have such files of their own, so it has to be that of a build that we hold."""
        kept = map(documents.read_fields, (manifest.parent / "builds").glob("*.json"))
        return fields in (each.standard_input for each in registry.packaged()) or any(
            fields == each.get("standard_input") for each in kept
        )

    def is_our_form(fields: dict[str, Any]) -> bool:
        return fields.keys() == forms.keys()

    folder, kind = sources_beside(manifest), "one that Shiftora wrote"
    documents.save_json(build.standard_input, input_file(manifest, name), is_our_input, kind)
    documents.save_json(forms, folder / "explorers" / f"{name}.json", is_our_form, kind)
