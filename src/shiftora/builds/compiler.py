"""Compiling a user's contract with the `vyper` of their environment, run as a program."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from eth_utils.hexadecimal import decode_hex

from shiftora.builds import registry
from shiftora.builds.build import Build
from shiftora.errors import BadInput
from shiftora.files import typed_path

OUTPUTS = ["abi", "evm.bytecode.object", "evm.deployedBytecode.object"]

_FAULT = re.compile(r"^(?:[\w.]+\.)?(?P<kind>[A-Z]\w+): (?P<text>.+)", re.MULTILINE)
_PLACE = re.compile(r'contract "(?P<file>.+?):\d+".*?line (?P<line>\d+):(?P<column>\d+)')
_PRAGMA = re.compile(r"^#\s*pragma (evm-version|optimize) +(\w+)", re.MULTILINE)
_INSTALLED = re.compile(r"0(/|$)|.*(site|dist)-packages$")
"""A search path that is not the project's. Vyper writes a leading `../..` as `0/1`."""


def named_build(contract: str) -> Build:
    """The build of a `.vy` file, of a packaged contract, or of one under contracts/."""
    if contract.endswith(".vy"):
        return compile_file(typed_path(contract))
    if contract in registry.current_builds():
        registry.require_fresh(contract)
        return registry.current_build(contract)
    files = sorted(file for file in Path("contracts").rglob("*.vy") if file.stem == contract)
    if len(files) > 1:
        raise BadInput(f"{' and '.join(map(str, files))} share a name; give the path of one")
    if not files:
        raise BadInput(
            f"there is no contract {contract!r}; name {', '.join(registry.current_builds())}, "
            "a contract under contracts/, or a .vy file"
        )
    return compile_file(files[0])


def compile_file(file: Path) -> Build:
    """A file that compiles to a packaged build is that build, and so has its rules."""
    if not file.is_file():
        raise BadInput(f"cannot read {file}: there is no such file")
    root, file = _root_of(file), file.resolve()
    target = str(file.relative_to(root))
    formats = "bytecode,bytecode_runtime,abi,layout"
    init_code, runtime_code, *rest = _vyper(root, target, formats).splitlines()
    abi, layout = map(json.loads, rest)
    bundle = json.loads(_vyper(root, target, "solc_json"))
    pragmas = _PRAGMA.findall(bundle["sources"][Path(target).as_posix()]["content"])
    build = Build(
        name=file.stem,
        compiler=f"vyper {bundle['compiler_version'].removeprefix('v')}",
        settings={"optimize": "gas"} | {key.replace("-", "_"): value for key, value in pragmas},
        abi=abi,
        init_code=decode_hex(init_code),
        runtime_code=decode_hex(runtime_code),
        standard_input=_portable(bundle),
        immutables_size=_size(layout.get("code_layout", {})),
    )
    packaged = registry.by_init_code_hash(build.init_code_hash)
    return packaged if packaged and packaged.name == build.name else build


def _root_of(file: Path) -> Path:
    """Where imports start, and so do the paths in the build."""
    folders = file.resolve().parents
    projects = [folder.parent for folder in folders if folder.name == "contracts"]
    if Path.cwd() in folders and not (file.is_absolute() and projects):
        return Path.cwd()
    return projects[0] if projects else folders[0]


def _vyper(root: Path, target: str, formats: str) -> str:
    program = shutil.which("vyper") or shutil.which("vyper", path=Path(sys.executable).parent)
    if program is None:
        raise BadInput(f"compiling {target} needs vyper 0.4 or later; run `pip install vyper`")
    command = [str(Path(program).absolute()), "-f", formats, "--", target]
    try:
        run = subprocess.run(command, cwd=root, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise BadInput(f"cannot run {program}: {error.strerror}") from None
    if run.returncode:
        raise BadInput(_first_fault(target, run.stderr))
    return run.stdout


def _first_fault(target: str, report: str) -> str:
    """The compiler's report as one line, `file:line:column: kind: text`."""
    report = report.rpartition("the following exception:")[2]
    if "Unsupported format type" in report:
        return f"compiling {target} needs vyper 0.4 or later; run `pip install -U vyper`"
    if "CompilerPanic: Invalid path" in report:
        return f"{target} imports a file from outside this folder; run this from one above both"
    faults = [each for each in _FAULT.finditer(report) if "Compilation failed" not in each["text"]]
    if not faults:
        return f"{target}: vyper failed: {' '.join(report.split())[-200:]}"
    place = _PLACE.search(report, faults[0].end())
    where = f"{place['file']}:{place['line']}:{int(place['column']) + 1}" if place else target
    return f"{where}: {faults[0]['kind']}: {faults[0]['text'].strip()}"


def _portable(bundle: dict[str, Any]) -> dict[str, Any]:
    """Vyper names an installed import by where it is on this machine. Name it as it is imported."""
    settings = bundle["settings"]
    installed = sorted(filter(_INSTALLED.match, settings["search_paths"]), key=len, reverse=True)

    def imported_as(path: str) -> str:
        library = next((each for each in installed if path.startswith(f"{each}/")), None)
        return path.removeprefix(f"{library}/") if library else path

    sources = {imported_as(path): file["content"] for path, file in bundle["sources"].items()}
    own = [path for path in settings["search_paths"] if path not in (*installed, ".")]
    selection = {imported_as(path): OUTPUTS for path in settings["outputSelection"]}
    return {
        "language": "Vyper",
        "sources": {path: {"content": text} for path, text in sorted(sources.items())},
        "settings": settings | {"search_paths": [*own, "."], "outputSelection": selection},
    }


def _size(layout: dict[str, Any]) -> int:
    """The bytes that the immutables take. Those of a module are nested under its name."""
    length = layout.get("length")
    return length if isinstance(length, int) else sum(map(_size, layout.values()))
