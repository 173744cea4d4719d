"""Mutation testing for any source that Python can tokenize, which includes Vyper.

A caller lists mutants and supplies a judge. `run` writes each mutant into a scratch copy of the
project, never into the checkout, and asks the judge what became of it.

A survivor is excused by an entry in a TOML file that maps its name to the reason why no input
can tell it from the original. An entry for a mutant that died, or is gone, fails the run too.
"""

import io
import os
import shutil
import subprocess
import sys
import tempfile
import tokenize
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

ROOT = Path(__file__).parents[2]
COPIED = ("ape-config.yaml", "pyproject.toml", "contracts", "docs", "src", "tests")

COMPARISONS = {
    "<": ("<=", ">"),
    "<=": ("<", ">="),
    ">": (">=", "<"),
    ">=": (">", "<="),
    "==": ("!=",),
    "!=": ("==",),
}
LOGIC = {"and": ("or",), "or": ("and",), "not": ("",)}

Position = tuple[int, int]
"""A line, from 1, and a column, from 0."""


class Outcome(Enum):
    KILLED = "killed"
    SURVIVED = "survived"
    INVALID = "do not compile"
    IDENTICAL = "compile to the same code"
    EQUIVALENT = "listed as equivalent"


@dataclass(frozen=True)
class Mutant:
    path: str
    """From the project's root."""
    line: int
    name: str
    """The file and the changed text, with no line number, so that it outlasts other edits."""
    text: str
    """The whole file, changed."""


Judge = Callable[[Path, Mutant | None], Outcome]
"""Tests the scratch copy at a path. It is first called with no mutant, which must survive."""


class Source:
    """One file, and the mutants that can be made of it."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._lines = (ROOT / path).read_text().splitlines(keepends=True)
        self.tokens = list(tokenize.generate_tokens(io.StringIO("".join(self._lines)).readline))

    def statements(self) -> Iterator[list[tokenize.TokenInfo]]:
        """The tokens of each logical line, without comments or layout."""
        statement: list[tokenize.TokenInfo] = []
        for token in self.tokens:
            if token.type == tokenize.NEWLINE:
                yield statement
                statement = []
            elif token.string.strip() and token.type != tokenize.COMMENT:
                statement.append(token)

    def between(self, start: Position, end: Position) -> str:
        lines = self._lines[start[0] - 1 : end[0]]
        return "".join([*lines[:-1], lines[-1][: end[1]]])[start[1] :]

    def replace(self, start: Position, end: Position, new: str, label: str = "") -> Mutant:
        """The mutant with `new` in place of a span. It is named by `label` or by its new text."""
        changed = self._lines[start[0] - 1][: start[1]] + new + self._lines[end[0] - 1][end[1] :]
        text = "".join([*self._lines[: start[0] - 1], changed, *self._lines[end[0] :]])
        name = f"{Path(self.path).name}: {' '.join((label or changed).split())}"
        return Mutant(self.path, start[0], name, text)

    def swaps(self, table: Mapping[str, Sequence[str]]) -> Iterator[Mutant]:
        """Each token that `table` names, replaced by each of its alternatives."""
        for token in self.tokens:
            for new in table.get(token.string, ()):
                yield self.replace(token.start, token.end, new)

    def removals(self, chosen: Callable[[str], object]) -> Iterator[Mutant]:
        """Each statement whose text is `chosen`, replaced by `pass`."""
        for statement in self.statements():
            start, end = statement[0].start, statement[-1].end
            if chosen(text := self.between(start, end)):
                yield self.replace(start, end, "pass", label=f"without {text}")


def passes(scratch: Path, *arguments: str, env: Mapping[str, str] | None = None) -> bool:
    """Run pytest on the scratch copy, up to its first failure."""
    command = [sys.executable, "-B", "-m", "pytest", "-xq", "-p", "no:cacheprovider", *arguments]
    environment = {**os.environ, **(env or {}), "PYTHONPATH": str(scratch / "src")}
    result = subprocess.run(command, cwd=scratch, env=environment, capture_output=True, text=True)
    # A broken run is no kill. 1 is a failed test, and 2 a test file that could not be imported.
    if result.returncode not in (0, 1, 2):
        raise RuntimeError(f"pytest could not run:\n{result.stdout}{result.stderr}")
    return result.returncode == 0


def read_equivalents(path: Path) -> dict[str, str]:
    """Each listed mutant's reason. The file has `[[equivalent]]` tables of `reason`, `mutants`."""
    groups = tomllib.loads(path.read_text()).get("equivalent", [])
    return {name: group["reason"] for group in groups for name in group["mutants"]}


def run(
    mutants: Iterable[Mutant], judge: Judge, equivalents: Mapping[str, str], only: str = ""
) -> bool:
    """Judge each mutant whose name contains `only`, print a report, and say if all is well."""
    chosen = [mutant for mutant in mutants if only in mutant.name]
    outcomes: list[tuple[Mutant, Outcome]] = []
    with tempfile.TemporaryDirectory(prefix="shiftora-mutants-") as folder:
        scratch = Path(folder)
        _copy_project(scratch)
        if judge(scratch, None) is not Outcome.SURVIVED:
            print("The tests fail with no mutant, so a failure would prove nothing.")
            return False
        for number, mutant in enumerate(chosen, start=1):
            outcome = _try(scratch, mutant, judge)
            if outcome is Outcome.SURVIVED and mutant.name in equivalents:
                outcome = Outcome.EQUIVALENT
            outcomes.append((mutant, outcome))
            print(f"[{number}/{len(chosen)}] {outcome.name} {mutant.name}", file=sys.stderr)
    return _report(outcomes, {name for name in equivalents if only in name})


def _copy_project(scratch: Path) -> None:
    (ROOT / ".tools").mkdir(exist_ok=True)
    (scratch / ".tools").symlink_to(ROOT / ".tools")  # the programs that tests have fetched
    for name in COPIED:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, scratch / name, ignore=lambda *_: ["__pycache__"])
        else:
            shutil.copy(ROOT / name, scratch / name)


def _try(scratch: Path, mutant: Mutant, judge: Judge) -> Outcome:
    file = scratch / mutant.path
    original = file.read_bytes()
    file.write_bytes(mutant.text.encode())
    try:
        return judge(scratch, mutant)
    finally:
        file.write_bytes(original)


def _report(outcomes: Sequence[tuple[Mutant, Outcome]], listed: set[str]) -> bool:
    counts = Counter(outcome for _, outcome in outcomes)
    print(f"{len(outcomes)} mutants: " + ", ".join(f"{counts[o]} {o.value}" for o in Outcome))
    for mutant, outcome in outcomes:
        if outcome is Outcome.SURVIVED:
            print(f"Survived at {mutant.path}:{mutant.line}\n  {mutant.name}")
    needless = listed - {mutant.name for mutant, o in outcomes if o is Outcome.EQUIVALENT}
    for name in sorted(needless):
        print(f"Listed as equivalent, but no such mutant survived\n  {name}")
    return not counts[Outcome.SURVIVED] and not needless
