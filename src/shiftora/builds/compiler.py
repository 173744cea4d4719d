"""Compiling a user's contract with a `vyper` of their machine, run as a program."""

import json
import os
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
from shiftora.builds.bytecode import compiler_of
from shiftora.builds.project import Project
from shiftora.builds.standard_input import before_modules, portable, with_every_import
from shiftora.errors import BadInput, Refused

_FAULT = re.compile(r"^(?:[\w.]+\.)?(?P<kind>[A-Z]\w+): (?P<text>.+)", re.MULTILINE)
_PLACE = re.compile(r'contract "(?P<file>.+?):\d+".*?line (?P<line>\d+):(?P<column>\d+)')
_PRAGMA = re.compile(r"^#\s*pragma (evm-version|optimize) +(\w+)", re.MULTILINE)
_FORMATS = "bytecode,bytecode_runtime,abi,layout"
_FOLDER_OF_AN_INTERFACE = re.compile(r'[^\[\]," ][^\[\],"]*/(?=[^\[\],"/]+\.(?:vyi?|json)\b)')
"""A layout names an interface by its file. A build holds no path of the machine that made it."""


class Compiled(NamedTuple):
    init_code: bytes
    runtime_code: bytes
    abi: list[dict[str, Any]] | None
    """None if the input does not ask for it."""


class NoCompiler(BadInput):
    """The compiler that is needed is not installed, so nothing is known about the sources."""


class DoesNotCompile(Refused):
    """The right compiler turned a standard-JSON input down. The message is its first error."""


class _WrongVersion(BadInput):
    """The source's pragma asks for another compiler."""


def compile_file(file: Path, project: Project | None = None) -> Build:
    """With its project's settings. A file that compiles to a packaged build is that build."""
    if not file.is_file():
        raise BadInput(f"cannot read {file}: there is no such file")
    if project is None or project.root.resolve() not in file.resolve().parents:
        project = Project.at(_root_of(file))
    root, file = project.root.resolve(), file.resolve()
    target = file.relative_to(root).as_posix()
    text = file.read_text("utf-8", "replace")
    pragmas = {key.replace("-", "_"): value for key, value in _PRAGMA.findall(text)}
    chosen = {key: value for key, value in project.settings.items() if value and key not in pragmas}
    program, output = _by_the_right_vyper(project, target, chosen)
    init_code, runtime_code = map(decode_hex, output[:2])
    abi, layout = json.loads(output[2]), json.loads(_FOLDER_OF_AN_INTERFACE.sub("", output[3]))
    if _is_before_modules(compiler_of(init_code) or ""):
        version = _run([program, "--version"]).stdout.strip()
        standard_input = before_modules(root, target, chosen)
    else:
        bundle = json.loads(_vyper(program, project, target, chosen, "solc_json"))
        version = bundle["compiler_version"].removeprefix("v")
        standard_input = portable(with_every_import(bundle, root))
    build = Build(
        name=file.stem,
        compiler=f"vyper {version}",
        settings={"optimize": "gas"} | chosen | pragmas,
        abi=abi,
        init_code=init_code,
        runtime_code=runtime_code,
        standard_input=standard_input,
        immutables_size=_size(layout.get("code_layout", {})),
        layout=layout,
    )
    packaged = registry.by_init_code_hash(build.init_code_hash)
    return packaged if packaged and packaged.name == build.name else build


def _by_the_right_vyper(
    project: Project, target: str, settings: dict[str, Any]
) -> tuple[str, list[str]]:
    """The project's version if it is installed, or else the first that the pragma accepts."""
    version, outputs, faults = project.vyper_version, [], []
    for program in _programs(version, f"compiling {target} needs vyper; run `pip install vyper`"):
        try:
            output = _vyper(program, project, target, settings, _FORMATS).splitlines()[-4:]
        except BadInput as fault:
            faults.append(fault)
            if not version and not isinstance(fault, _WrongVersion):
                break
        else:
            if not version or compiler_of(decode_hex(output[0])) == f"vyper {version}":
                return program, output
            outputs.append((program, output))
    if outputs:
        return outputs[0]
    for each in faults:
        if not isinstance(each, _WrongVersion):
            raise each
    raise NoCompiler(f"{faults[0]}; install the vyper that it asks for, with pip or vvm")


def _is_before_modules(compiler: str) -> bool:
    return compiler.startswith("vyper 0.3.")


def has_source_maps(build: Build) -> bool:
    return build.can_be_compiled and not _is_before_modules(build.compiler)


def standard_output(standard_input: dict[str, Any], compiler: str) -> dict[str, Any]:
    """Compile as an explorer does. `compiler` is as a build names it: `vyper 0.4.3+commit...`."""
    version = compiler.removeprefix("vyper ").partition("+")[0]
    needed = f"compiling it needs vyper {version}; run `pip install vyper=={version}`"
    installed = []
    for program in _programs(version, needed):
        output: dict[str, Any] = json.loads(_standard_json(program, json.dumps(standard_input)))
        if output["compiler"] == f"vyper-{version}":
            break
        installed.append(output["compiler"].replace("-", " ", 1))
    else:
        raise NoCompiler(f"{installed[0]} is installed, but {needed}")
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


def _vyper(
    program: str, project: Project, target: str, settings: dict[str, Any], formats: str
) -> str:
    flags = [f"-p{folder}" for folder in project.import_folders]
    flags += ["-p."] if flags else []  # the last has precedence, and Vyper 0.3 takes no other
    for key, value in settings.items():
        flag = f"--{key.replace('_', '-')}" + ("" if value is True else f"={value}")
        flags.append("--no-optimize" if flag == "--optimize=none" else flag)
    run = _run([program, "-f", formats, *flags, "--", target], project.root.resolve())
    if run.returncode:
        raise _first_fault(target, run.stderr)
    return run.stdout


def _programs(version: str | None, if_none: str) -> list[str]:
    """Each `vyper` to try: on the PATH, beside us or a project's tool, and those of vvm, where Ape
    and titanoboa install theirs. One that vvm keeps under the wanted version comes first."""
    tools = filter(None, map(shutil.which, ("ape", "mox")))
    folders = [None, Path(sys.executable).parent, *(Path(tool).resolve().parent for tool in tools)]
    found = [Path(each) for folder in folders if (each := shutil.which("vyper", path=folder))]
    vvm = Path(os.environ.get("VVM_BINARY_PATH") or Path.home() / ".vvm").glob("vyper-*")
    kept = sorted(vvm, key=lambda file: [*map(int, re.findall(r"\d+", file.name))], reverse=True)
    wanted = [file for file in kept if file.name.removesuffix(".exe") == f"vyper-{version}"]
    programs = dict.fromkeys(str(each.absolute()) for each in (*wanted, *found, *kept))
    if not programs:
        raise NoCompiler(if_none)
    return list(programs)


def _run(
    command: list[str], folder: Path | None = None, text: str = ""
) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, cwd=folder, input=text, capture_output=True, text=True, errors="replace"
        )
    except OSError as error:
        raise NoCompiler(f"cannot run {command[0]}: {error.strerror}") from None


def _first_fault(target: str, report: str) -> BadInput:
    """The compiler's report as one line, `file:line:column: kind: text`."""
    report = report.rpartition("the following exception:")[2]
    if "CompilerPanic: Invalid path" in report:
        return BadInput(
            f"{target} imports a file from outside this folder; run this from one above both"
        )
    faults = [each for each in _FAULT.finditer(report) if "Compilation failed" not in each["text"]]
    if not faults:
        return BadInput(f"{target}: vyper failed: {' '.join(report.split())[-200:]}")
    place, kind = _PLACE.search(report, faults[0].end()), faults[0]["kind"]
    where = f"{place['file']}:{place['line']}:{int(place['column']) + 1}" if place else target
    fault = _WrongVersion if kind == "VersionException" else BadInput
    return fault(f"{where}: {kind}: {faults[0]['text'].strip()}")


def _size(layout: dict[str, Any]) -> int:
    """The bytes that the immutables take. Those of a module are nested under its name."""
    length = layout.get("length")
    return length if isinstance(length, int) else sum(map(_size, layout.values()))
