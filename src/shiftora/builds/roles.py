"""The names of roles. A role is the hash of some text, so a right guess proves itself."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from eth_hash.auto import keccak
from eth_utils.hexadecimal import encode_hex

from shiftora.builds.build import Build
from shiftora.builds.layout import layout_of
from shiftora.builds.values import name_text

DEFAULT_ADMIN_ROLE = "0x" + "00" * 32

_COMMON = "ADMIN BURNER CANCELLER EXECUTOR GUARDIAN MANAGER MINTER OPERATOR PAUSER PROPOSER"
_COMMON += " TIMELOCK_ADMIN UPGRADER"
_QUOTED_NAME = re.compile(r"""["']([A-Za-z_][\w.]{0,63})["']""", re.ASCII)


def role_name(word: str, builds: Iterable[Build] = ()) -> str | None:
    """For 32 bytes in hex: a common role, or one that a build's sources or getters name."""
    found = (_roles_of(build).get(word) for build in builds)
    return _common_roles().get(word) or next(filter(None, found), None)


@cache
def _common_roles() -> dict[str, str]:
    return _by_hash(f"{name}_ROLE" for name in _COMMON.split())


@lru_cache(maxsize=1024)
def _roles_of(build: Build) -> dict[str, str]:
    text = "\n".join(build.sources.values())
    getters = (each.name for each in build.interface.functions if name_text(each.name) == each.name)
    layout = layout_of(build)
    declared = layout.constants.items() if layout else ()
    constants = {encode_hex(value): name for value, name in declared if any(value)}
    return _by_hash([*_QUOTED_NAME.findall(text), *getters]) | constants


def _by_hash(names: Iterable[str]) -> dict[str, str]:
    return {encode_hex(keccak(name.encode())): name for name in names}
