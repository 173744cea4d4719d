"""Names for a test's addresses, and the layouts of its contracts."""

import tempfile
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from shiftora.builds.build import Build
from shiftora.builds.compiler import compile_file
from shiftora.builds.layout import layout_of
from shiftora.builds.registry import packaged
from shiftora.errors import BadInput
from shiftora.evidence.directory import Directory
from shiftora.workflows.predict.naming import project_builds
from shiftora.workflows.predict.simulators.scenario import Run

Known = tuple[str | None, Build | None]
"""What a framework calls an address, and the build of its code."""


def directory_for(run: Run, given: Mapping[str, str], look_up: Callable[[str], Known]) -> Directory:
    """`given` are the test's own names, by address. A second Token is `Token_2`."""
    frames, names, builds, uses = run.frames, dict(given), {}, Counter(given.values())
    for address in dict.fromkeys(at for frame in frames for at in (frame.caller, frame.to)):
        name, builds[address] = look_up(address)
        name = name or ("sender" if address == frames[0].caller else None)
        if name and address not in names:
            uses[name] += 1
            names[address] = name + f"_{uses[name]}" * (uses[name] > 1)
    # A proxy's storage is laid out by the code that ran in it.
    builds |= {proxy: builds[ran[-1]] for proxy, ran in run.implementations.items()}
    layouts = {address: layout_of(build) for address, build in builds.items() if build}
    return Directory(names, layout_at=layouts.get)


def known_to_web3(w3: Any, address: str) -> Known:
    """By its code, among the packaged builds and those of the project in this folder."""
    code = bytes(w3.eth.get_code(address))
    build = code and (_running(code, packaged()) or _running(code, _project_in(Path.cwd())))
    return (build.name, build) if build else (None, None)


def known_to_titanoboa(env: Any, address: str) -> Known:
    if (contract := env.lookup_contract(address)) is None:
        return None, None
    source = getattr(getattr(contract, "compiler_data", None), "source_code", None)
    build = _compiled(Path(contract.filename or ""), source) if source else None
    return contract.contract_name.strip("<>"), build


def _running(code: bytes, builds: Sequence[Build]) -> Build | None:
    return next((build for build in builds if build.is_running(code)), None)


@cache
def _project_in(_folder: Path) -> list[Build]:
    return project_builds((), warn=lambda _: None)


@cache
def _compiled(file: Path, source: str) -> Build | None:
    """`boa.loads` gives a source and no file."""
    with suppress(BadInput), tempfile.TemporaryDirectory() as folder:
        if not file.is_file():
            (file := Path(folder, "Contract.vy")).write_text(source, "utf-8")
        return compile_file(file)
    return None
