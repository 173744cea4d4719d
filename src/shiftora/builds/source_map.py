"""From the instructions that ran to a line of a build's sources.

A build keeps no source map, so its sources are compiled again when one is needed.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from eth_utils.hexadecimal import decode_hex

from shiftora.builds.build import Build
from shiftora.builds.compiler import DoesNotCompile, NoCompiler, has_source_maps, standard_output

_DEV_COMMENT = re.compile(r"#\s*@?dev:?\s+(.*\S)")
_ASSERTIONS = ("user assert", "user raise")
_IN_PLAIN_WORDS = {
    "safeadd": "overflow",
    "safesub": "underflow",
    "safemul": "overflow",
    "safepow": "overflow",
    "safediv": "division by zero or overflow",
    "safemod": "modulo by zero",
    "check nonzero": "division by zero",
    "extcodesize is zero": "there is no code at the address that it calls",
    "fallback function": "the contract that is called has no such function",
    "nonpayable check": "the function takes no ether",
    "user assert": "an assertion fails",
    "user raise": "it raises",
}


class RevertSite(NamedTuple):
    cause: str | None
    """The compiler's word for the check that failed."""
    place: str | None = None
    """As `path:line`."""
    statement: str = ""
    dev_comment: str | None = None

    @property
    def passes_on_a_failure(self) -> bool:
        return self.cause in (None, "external call failed", "create failed", "send failed")

    def __str__(self) -> str:
        why = self.cause or "it gives no reason"
        if self.cause in _IN_PLAIN_WORDS:
            why = _IN_PLAIN_WORDS[why] + (f" ({why})" if why.startswith("safe") else "")
        if self.dev_comment:
            why = self.dev_comment if self.cause in _ASSERTIONS else f"{why}: {self.dev_comment}"
        return f"{why}, at {self.place}: {self.statement}" if self.place else why


def revert_site(build: Build, counters: Sequence[int], creating: bool) -> RevertSite:
    """Raises `NoCompiler` if the build's compiler is not installed."""
    if not has_source_maps(build):
        raise NoCompiler("Shiftora finds the line only in sources for Vyper 0.4 or later")
    part, path = "bytecode" if creating else "deployedBytecode", build.source_path
    # Asking for any output of a module gives its id, which is all that the map calls it.
    selection = {each: ["ast"] for each in build.sources if each.endswith(".vy")}
    selection = {path: []} | selection | {path: [f"evm.{part}.object", f"evm.{part}.sourceMap"]}
    settings = build.standard_input["settings"] | {"outputSelection": selection}
    output = standard_output(build.standard_input | {"settings": settings}, build.compiler)
    (contract,) = output["contracts"][path].values()
    compiled = contract["evm"][part]
    code = build.init_code if creating else build.runtime_code
    if _less_metadata(decode_hex(compiled["object"]), creating) != _less_metadata(code, creating):
        raise DoesNotCompile(f"the kept sources of {build.name} do not compile to its code")
    source_map = compiled["sourceMap"]
    latest_first = [str(each) for each in reversed(counters) if each]  # 0 maps to the whole file
    cause = next(filter(None, map(source_map["error_map"].get, latest_first)), None)
    at = next((each for each in latest_first if each in source_map["pc_ast_map"]), None)
    paths = {source["id"]: name for name, source in output["sources"].items()}
    if at is None or (file := paths.get(source_map["pc_ast_map"][at][0])) is None:
        return RevertSite(cause)
    first, _, last, _ = source_map["pc_pos_map"][at]
    lines = build.sources[file].split("\n")[first - 1 : last]
    lines = lines[:1] if lines[0].startswith("def ") else lines
    comment = next(filter(None, map(_DEV_COMMENT.search, lines)), None)
    statement = " ".join(_DEV_COMMENT.sub("", line).strip() for line in lines)
    return RevertSite(cause, f"{file}:{first}", statement[:200], comment[1] if comment else None)


def _less_metadata(code: bytes, is_init_code: bool) -> bytes:
    """Init code ends with metadata, whose last two bytes are its length."""
    return code[: -int.from_bytes(code[-2:])] if is_init_code else code
