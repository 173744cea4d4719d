"""Labels: what a file calls a contract, and its functions and events."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

import pydantic

from shiftora.builds.abi import require_well_formed
from shiftora.evidence.document import Part

_NAME = re.compile(r"[A-Za-z0-9_]([\w.:/+-]| (?=\S)){0,63}", re.ASCII)
_LIKE_AN_ADDRESS = re.compile("0x[0-9a-f]{3}", re.IGNORECASE)
_WORDS_FOR_THE_SENDER = ("deployer", "sender", "thesender", "thesafe")
_OTHER_WORDS_OF_OURS = (
    "eth",
    "ether",
    "wei",
    "gwei",
    "nobody",
    "thecreate2factory",
    "true",
    "false",
)


class Label(Part):
    """What a file calls a contract, and the entries of its ABI that the steps use.

    No chain attests a name, so only a build, a manifest or an address book can confirm these.
    """

    name: str | None = None
    abi: Annotated[list[dict[str, Any]], pydantic.AfterValidator(require_well_formed)] = []
    from_book: bool = False
    """Whether the name is an address book's, and not that of a manifest's own contract."""

    @pydantic.model_validator(mode="after")
    def _has_a_name_that_is_only_a_name(self) -> Self:
        if self.from_book and not is_plain_name(self.name or ""):
            raise ValueError(
                "a name is up to 64 ASCII letters, digits, single spaces and _ . : / + -, and "
                "does not look like an address"
            )
        return self

    def joined(self, other: Self) -> Self:
        """With the other's entries too, and its name if this has none."""
        abi = self.abi + [entry for entry in other.abi if entry not in self.abi]
        return (self if self.name else other).model_copy(update={"abi": abi})


def joined_labels(*sources: Mapping[str, Label]) -> dict[str, Label]:
    """By address. The earlier source comes first."""
    labels: dict[str, Label] = {}
    for address, label in (each for source in sources for each in source.items()):
        labels[address] = labels[address].joined(label) if address in labels else label
    return labels


def is_plain_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text)) and not _LIKE_AN_ADDRESS.search(text)


def name_clash(name: str, address: str, names: Mapping[str, str], sender: str = "") -> str | None:
    """Why an outsider's name for an address could pass for something else.

    `names` are by address. Case and punctuation are too little to tell two names apart.
    """
    letters = _letters(name)
    if letters in _OTHER_WORDS_OF_OURS or (letters in _WORDS_FOR_THE_SENDER and address != sender):
        return f"the name {name}, for {address}, is a word that Shiftora uses for something else"
    for other, taken in names.items():
        if other != address and _letters(taken) == letters:
            return f"the name {name}, for {address}, could pass for {taken}, which is at {other}"
    return None


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name)).lower()
