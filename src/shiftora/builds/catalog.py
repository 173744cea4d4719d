"""Finding the build of some code, or of a name, in a project.

The artifacts of the project's own tool come first. A Vyper artifact counts only if its source still
compiles to it, which also gives its imports and its layout. Sources are searched last.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import product
from pathlib import Path

from shiftora.builds import bytecode, registry
from shiftora.builds.artifact_build import UnusableArtifact, build_from, require_plain_names, stale
from shiftora.builds.artifacts import Artifact, read_artifacts
from shiftora.builds.build import Build
from shiftora.builds.compiler import NoCompiler, compile_file
from shiftora.builds.nearest import likely_cause, nearest
from shiftora.builds.project import CONFIGS, EVM_VERSIONS, Project
from shiftora.errors import BadInput
from shiftora.files import typed_path
from shiftora.text import plain

MOST_OTHER_SOURCES = 100
"""How many Vyper files outside the project's source folders are compiled in a search."""


class Catalog:
    """Of the project in the current folder. Nothing is read or compiled before it is needed."""

    def __init__(
        self, places: Sequence[Path] = (), warn: Callable[[str], None] = lambda _: None
    ) -> None:
        """`places` are more files and folders with artifacts."""
        if missing := [place for place in places if not place.exists()]:
            raise BadInput(f"--artifacts names {missing[0]}, but there is no such file or folder")
        self._places, self._say = places, warn
        self._said: set[str] = set()
        self._compiled: dict[tuple[Path, str | None], Build | BadInput] = {}
        self._refused: set[Artifact] = set()

    @cached_property
    def _project(self) -> Project:
        return Project.at(Path())

    @cached_property
    def artifacts(self) -> list[Artifact]:
        def damaged(file: Path) -> None:
            self._warn(f"{file} is damaged, and is not used; compile the project again")

        return read_artifacts([*self._places, *self._project.artifact_folders], damaged)

    def starting(self, init_code: bytes, code: bytes = b"") -> Iterator[Build]:
        """The builds that this init code starts with. `code` is what it left, if it has run."""
        matches = [each for each in self.artifacts if each.starts(init_code)]
        if len(names := sorted({each.name[:100] for each in matches})) > 1:
            self._warn(f"the artifacts of {' and '.join(names)} hold the same code")
        yield from self._usable(matches, init_code, code)
        compiled = []
        for build in self._from_sources(bytecode.compiler_of(init_code)):
            compiled.append(build)
            if init_code.startswith(build.init_code):
                yield build
        if near := nearest(compiled, init_code):
            file = Path(near.source_path)
            yield from _under_other_settings(file, self._project, near, init_code)

    def running(self, code: bytes) -> Iterator[Build]:
        """The builds that this deployed code is of."""
        for artifact in self.artifacts:
            if runtime_code := artifact.runtime_code:
                spans = bytecode.immutable_spans(runtime_code)
                if bytecode.blanked(code, spans).startswith(runtime_code):
                    builds = self._usable([artifact], artifact.init_code, code)
                    yield from (build for build in builds if build.is_running(code))
        builds = self._from_sources(bytecode.compiler_of(code))
        yield from (build for build in builds if build.is_running(code))

    def named(self, name: str) -> Build | None:
        """A source comes first here, as it is what the user means to deploy today."""
        files = [file for file in self._project.sources() if file.stem == name]
        artifacts = [] if files else self._artifacts_named(name)
        if len(artifacts) > 1:
            paths = " and ".join(f"{each.source}:{each.name} in {each.file}" for each in artifacts)
            raise BadInput(plain(f"{paths} share a name; give one as SOURCE:NAME"))
        for artifact in artifacts:
            if artifact.links:
                raise UnusableArtifact(artifact, "needs libraries; deploy it with --run")
            return self._build_of(artifact, artifact.init_code, b"")
        files = files or self._project.sources_named(name)
        if len(files) > 1:
            raise BadInput(f"{' and '.join(map(str, files))} share a name; give the path of one")
        return compile_file(files[0], self._project) if files else None

    def _artifacts_named(self, name: str) -> list[Artifact]:
        named = (
            each for each in self.artifacts if name in (each.name, f"{each.source}:{each.name}")
        )
        return list({each.init_code: each for each in named}.values())

    def everything(self) -> list[Build]:
        """Each Solidity artifact that is sound, and each source that compiles on its own."""
        solidity = (each for each in self.artifacts if each.source.endswith(".sol"))
        builds = [build for each in solidity for build in self._usable([each], each.init_code, b"")]
        return [*builds, *self._from_sources(None)]

    def why_unknown(self, init_code: bytes) -> str:
        """For init code that was searched for in vain: the nearest build, and the likely cause."""
        if any(each.starts(init_code) for each in self._refused):
            return "the artifact that holds its code cannot be used"
        results, made_by = self._compiled.values(), bytecode.compiler_of(init_code)
        builds: list[Artifact | Build] = [each for each in results if isinstance(each, Build)]
        if near := nearest([*builds, *self.artifacts], init_code):
            where = near.file if isinstance(near, Artifact) else near.source_path
            cause = likely_cause(near.init_code, init_code)
            return plain(f"the nearest is {near.name[:100]}, in {where}, but {cause}")
        said = f"{made_by} compiled it, and " * bool(made_by) + "no build is near it"
        if faults := [each for each in results if isinstance(each, BadInput)]:
            return f"{said}; its source may be one that does not compile here: {faults[0]}"
        return f"{said}; compile the project, or pass --artifacts with the folder of its artifacts"

    def _usable(self, artifacts: list[Artifact], init_code: bytes, code: bytes) -> Iterator[Build]:
        for artifact in artifacts:
            try:
                yield self._build_of(artifact, init_code, code)
            except BadInput as error:
                self._refused.add(artifact)
                self._warn(str(error))

    def _build_of(self, artifact: Artifact, init_code: bytes, code: bytes) -> Build:
        require_plain_names(artifact)
        root = _root_of(artifact)
        if artifact.source.endswith(".sol"):
            if artifact.runtime_code is None:
                raise UnusableArtifact(artifact, "is damaged: it has no runtime code")
            return build_from(artifact, root, init_code, code)
        try:
            return _compiled_again(artifact, Project.at(root))
        except UnusableArtifact:
            raise
        except BadInput as error:
            # Ape keeps the source's text, which shows that an edit is not why it fails to compile.
            may_be_edited = artifact.text is None and not isinstance(error, NoCompiler)
            if may_be_edited or not (code and artifact.runtime_code):
                raise UnusableArtifact(artifact, f"cannot be confirmed: {error}") from None
            build = build_from(artifact, root, init_code, code)
            self._warn(f"only the code of {build.name} is kept, and not its source: {error}")
            return build

    def _from_sources(self, made_by: str | None) -> Iterator[Build]:
        """Files outside the source folders are searched only for code that is surely Vyper's."""
        language, _, version = (made_by or "").partition(" ")
        if language != "solc":
            yield from self._compile(self._project.sources(), version or None)
        if language == "vyper":
            yield from self._compile(self._project.other_sources()[:MOST_OTHER_SOURCES], version)

    def _compile(self, files: list[Path], version: str | None) -> Iterator[Build]:
        project = replace(self._project, vyper_version=version or self._project.vyper_version)

        def compiled(file: Path) -> Build | BadInput:
            try:
                return self._compiled.get((file, version)) or compile_file(file, project)
            except BadInput as error:
                return error

        at_once = os.cpu_count() or 1
        with ThreadPoolExecutor(at_once) as pool:
            for batch in (files[at : at + at_once] for at in range(0, len(files), at_once)):
                results = list(pool.map(compiled, batch))
                self._compiled.update(zip(product(batch, [version]), results, strict=True))
                yield from (each for each in results if isinstance(each, Build))

    def _warn(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._say(plain(message))


def named_build(contract: str, artifacts: Sequence[Path] = ()) -> Build:
    """The build of a `.vy` file, of a packaged contract, or of one of the project's."""
    if contract.endswith(".vy"):
        return compile_file(typed_path(contract))
    if contract in registry.current_builds():
        registry.require_fresh(contract)
        return registry.current_build(contract)
    faults: list[str] = []
    if build := Catalog(artifacts, faults.append).named(contract):
        return build
    choices = [*registry.current_builds(), "a contract of this project", "or a .vy file"]
    raise BadInput(
        "; ".join([f"there is no contract {contract!r}", f"name {', '.join(choices)}", *faults[:1]])
    )


def _root_of(artifact: Artifact) -> Path:
    """The folder of the project that it was compiled in, if it still lies there."""
    own = artifact.source.removeprefix("project/")
    for folder in artifact.file.absolute().parents:
        if folder == Path.cwd():
            break
        if any((folder / name).is_file() for name in (own, *CONFIGS)):
            return folder
    return Path()


def _compiled_again(artifact: Artifact, project: Project) -> Build:
    """Raises `NoCompiler` if the source or its compiler is not at hand."""
    path, made_by = project.root / artifact.source, bytecode.compiler_of(artifact.init_code)
    version = made_by.partition(" ")[2] if made_by else project.vyper_version
    project = replace(
        project, settings=artifact.settings or project.settings, vyper_version=version
    )
    files = [path] if path.is_file() else project.sources_named(path.stem)
    if not files:
        raise NoCompiler(f"{artifact.source} is not here")
    for file in files:
        build = compile_file(file, project)
        if build.init_code == artifact.init_code:
            return build
        if bytecode.compiler_of(build.init_code) != made_by:
            raise NoCompiler(f"it needs {made_by}; run `pip install vyper=={version}`")
        for other in _under_other_settings(file, project, build, artifact.init_code):
            return other
    raise stale(artifact, f"{build.source_path}, or a file that it imports,")


def _under_other_settings(
    file: Path, project: Project, build: Build, init_code: bytes
) -> Iterator[Build]:
    """A script can pass settings that no file records. Unless the source differs, try each."""
    marks = [
        (bytecode.compiler_of(code), bytecode.sources_hash(code))
        for code in (build.init_code, init_code)
    ]
    if marks[0] != marks[1] or build.init_code in init_code:
        return
    version = build.compiler.removeprefix("vyper ").partition("+")[0]
    # With no hash the source may differ after all, so only the commonest other EVM is tried.
    evm_versions = (
        (None, *EVM_VERSIONS[1:]) if bytecode.sources_hash(init_code) else (None, "paris")
    )
    for optimize, evm_version in product((None, "codesize", "none"), evm_versions):
        settings = project.settings | {"optimize": optimize, "evm_version": evm_version}
        with suppress(BadInput):
            other = compile_file(file, replace(project, settings=settings, vyper_version=version))
            if init_code.startswith(other.init_code):
                yield other
