"""The files for block explorers, which are kept beside a manifest."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from shiftora.builds import bytecode, registry
from shiftora.builds.build import Build, proxy_target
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


def is_published(build: Build) -> bool:
    """Explorers find the source of a proxy or a copy through the contract that it is of."""
    return bool(build.sources) and build.form in (None, "blueprint")


def doubt_about_input(build: Build, standard_input: dict[str, Any] | None = None) -> str | None:
    """Why an input, by default the build's own, may not be the source of the build's code."""
    if build.number and standard_input in (None, build.standard_input):
        return None  # a packaged build was made from its input
    if not build.can_be_compiled:
        return None if standard_input in (None, build.standard_input) else "is not the build's"
    try:
        compiled = compile_input(standard_input or build.standard_input, build.compiler)
    except NoCompiler as error:
        return f"is not checked: {error}"
    except DoesNotCompile as error:
        return f"does not compile: {error}"
    if build.form == "proxy":  # the contract behind it is checked in its own right
        same = proxy_target(build.runtime_code) is not None
    elif build.form == "blueprint":
        same = bytecode.blueprint_content(build.runtime_code) == compiled.init_code
    elif build.form == "copy":
        same = build.runtime_code == compiled.runtime_code
    elif build.form == "CREATE3 proxy":  # so is the contract that it created
        same = build.init_code == bytecode.CREATE3_PROXY_INIT_CODE
    else:
        same = compiled[:2] == (build.init_code, build.runtime_code)
    if not same:
        return "does not compile to the deployed code"
    if build.form in ("blueprint", "proxy", "copy") and not _only_returns_its_code(build):
        return f"is not of a {build.form}: its init code does more than return the code"
    # No chain attests a name, so this is what ties the names in every record to the source.
    declared = all(entry in (compiled.abi or ()) for entry in build.abi)
    return None if declared or standard_input else "does not compile to the build's ABI"


def _only_returns_its_code(build: Build) -> bool:
    code = build.init_code[-build.runtime_size :]
    return build.is_running(code) and bytecode.only_returns(build.init_code, code)


def keep_published(
    manifest: Path, name: str, build: Build, deployed: Deployed, say: Callable[[str], None]
) -> None:
    """A contract's build, and its files for explorers."""
    keep_build(manifest, build)
    if not is_published(build):
        return
    if doubt := doubt_about_input(build):
        say(f"Warning: the explorers' input for {name} {doubt}")
    try:
        keep_sources(manifest, name, build, deployed)
    except Refused as refusal:
        say(f"The explorers' files of {name} were not all written: {refusal}")


def keep_sources(manifest: Path, name: str, build: Build, deployed: Deployed) -> None:
    """The standard-JSON input, and the rest of what each explorer's API asks for, in its words."""
    version = build.compiler.partition(" ")[2]
    if build.is_solidity:
        (contract,) = build.standard_input["settings"]["outputSelection"][build.source_path]
        code_format, etherscan_version = "solidity-standard-json-input", f"v{version}"
    else:
        contract = Path(build.source_path).stem
        code_format, etherscan_version = "vyper-json", f"vyper:{version.partition('+')[0]}"
    identifier = f"{build.source_path}:{contract}"
    creation = deployed.transaction_hash
    forms = {
        "sourcify": {
            "compilerVersion": _RELEASED_AS.get(version, version),
            "contractIdentifier": identifier,
            **({"creationTransactionHash": creation} if creation else {}),
        },
        "etherscan": {
            "codeformat": code_format,
            "compilerversion": etherscan_version,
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
