"""Compiling a user's contract with the `vyper` of their environment, run as a program."""

import json
import re
import shutil
import subprocess
import sys
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from eth_utils.hexadecimal import decode_hex

from shiftora.builds import registry
from shiftora.builds.build import Build
from shiftora.builds.standard_input import portable, with_every_import
from shiftora.errors import BadInput, Refused
from shiftora.files import typed_path

_FAULT = re.compile(r"^(?:[\w.]+\.)?(?P<kind>[A-Z]\w+): (?P<text>.+)", re.MULTILINE)
_PLACE = re.compile(r'contract "(?P<file>.+?):\d+".*?line (?P<line>\d+):(?P<column>\d+)')
_PRAGMA = re.compile(r"^#\s*pragma (evm-version|optimize) +(\w+)", re.MULTILINE)


class Compiled(NamedTuple):
    init_code: bytes
    runtime_code: bytes
    abi: list[dict[str, Any]] | None
    """None if the input does not ask for it."""


class NoCompiler(BadInput):
    """The compiler that is needed is not installed, so nothing is known about the sources."""


class DoesNotCompile(Refused):
    """The right compiler turned a standard-JSON input down. The message is its first error."""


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
        standard_input=portable(with_every_import(bundle, root)),
        immutables_size=_size(layout.get("code_layout", {})),
        layout=layout,
    )
    packaged = registry.by_init_code_hash(build.init_code_hash)
    return packaged if packaged and packaged.name == build.name else build


def standard_output(standard_input: dict[str, Any], compiler: str) -> dict[str, Any]:
    """Compile as an explorer does. `compiler` is as a build names it: `vyper 0.4.3+commit...`."""
    version = compiler.removeprefix("vyper ").partition("+")[0]
    needed = f"compiling it needs vyper {version}; run `pip install vyper=={version}`"
    output: dict[str, Any] = json.loads(
        _standard_json(_program(needed), json.dumps(standard_input))
    )
    if output["compiler"] != f"vyper-{version}":
        raise NoCompiler(f"{output['compiler'].replace('-', ' ', 1)} is installed, but {needed}")
    for error in output.get("errors", ()):
        if error["severity"] == "error":
            raise DoesNotCompile(f"{error['type']}: {error['message'].strip()}".splitlines()[0])
    return output


def compile_input(standard_input: dict[str, Any], compiler: str) -> Compiled:
    output = standard_output(standard_input, compiler)
    try:
        ((contract,),) = (file.values() for file in output["contracts"].values())
        init, runtime = (
            contract["evm"][code]["object"] for code in ("bytecode", "deployedBytecode")
        )
        return Compiled(decode_hex(init), decode_hex(runtime), contract.get("abi"))
    except (ValueError, KeyError):
        raise DoesNotCompile("its outputSelection does not ask for one contract's code") from None


@lru_cache(maxsize=32)
def _standard_json(program: str, text: str) -> str:
    """Remembered, because a release often holds several instances of one build."""
    run = _run([program, "--standard-json"], text=text)
    if run.returncode:
        raise DoesNotCompile(f"vyper failed: {' '.join(run.stderr.split())[-200:]}")
    return run.stdout


def _root_of(file: Path) -> Path:
    """Where imports start, and so do the paths in the build."""
    folders = file.resolve().parents
    projects = [folder.parent for folder in folders if folder.name == "contracts"]
    if Path.cwd() in folders and not (file.is_absolute() and projects):
        return Path.cwd()
    return projects[0] if projects else folders[0]


def _vyper(root: Path, target: str, formats: str) -> str:
    program = _program(f"compiling {target} needs vyper 0.4 or later; run `pip install vyper`")
    run = _run([program, "-f", formats, "--", target], root)
    if run.returncode:
        raise BadInput(_first_fault(target, run.stderr))
    return run.stdout


def _program(if_missing: str) -> str:
    program = shutil.which("vyper") or shutil.which("vyper", path=Path(sys.executable).parent)
    if program is None:
        raise NoCompiler(if_missing)
    return str(Path(program).absolute())


def _run(
    command: list[str], folder: Path | None = None, text: str = ""
) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, cwd=folder, input=text, capture_output=True, text=True, errors="replace"
        )
    except OSError as error:
        raise NoCompiler(f"cannot run {command[0]}: {error.strerror}") from None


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


def _size(layout: dict[str, Any]) -> int:
    """The bytes that the immutables take. Those of a module are nested under its name."""
    length = layout.get("length")
    return length if isinstance(length, int) else sum(map(_size, layout.values()))
