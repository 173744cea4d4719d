"""What every stored document shares: a format and version, strict fields, and a digest."""

import json
import re
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Self, get_args, get_origin

import pydantic
import pydantic_core
from eth_hash.auto import keccak
from eth_utils.address import to_checksum_address
from eth_utils.hexadecimal import encode_hex

from shiftora.errors import BadInput, Refused

MAX_BYTES = 64 * 2**20
"""A record holds its logs three times in hex: as predicted, as mined, and inside their proof."""
MAX_VALUES = 800_000
"""Each takes memory, however few bytes spell it."""

VERSION = 4
"""Of every format. Earlier ones are brought up to it as they are read from disk."""

_MOST_KEYS = 100
_STORED = "stored"
_HEX = re.compile("0x[0-9a-f]*")


class NewerVersion(BadInput):
    """A later release wrote the document."""


@lru_cache(maxsize=4096)
def checksummed(address: str) -> str:
    return str(to_checksum_address(address))


def _wei(value: object) -> object:
    return int(value) if isinstance(value, str) and value.isascii() and value.isdigit() else value


def _bytes(value: object) -> object:
    return bytes.fromhex(value[2:]) if isinstance(value, str) and _HEX.fullmatch(value) else value


def _uint(value: object) -> object:
    return int(value, 16) if isinstance(value, str) and _HEX.fullmatch(value) else value


Count = Annotated[int, pydantic.Field(ge=0, lt=2**64)]
Wei = Annotated[
    int,
    pydantic.Field(ge=0, lt=2**256),
    pydantic.BeforeValidator(_wei),
    pydantic.PlainSerializer(str),
]
Uint = Annotated[
    int,
    pydantic.Field(ge=0, lt=2**256),
    pydantic.BeforeValidator(_uint),
    pydantic.PlainSerializer(hex),
]
"""A word as a number, which a file holds as hex."""
Data = Annotated[bytes, pydantic.BeforeValidator(_bytes), pydantic.PlainSerializer(encode_hex)]
"""Bytes, which a file holds as hex."""
Word = Annotated[
    Data, pydantic.Field(min_length=32, max_length=32), pydantic.WithJsonSchema({"type": "string"})
]
Hex = Annotated[str, pydantic.Field(pattern=r"^0x([0-9a-f]{2})*$")]
Hash = Annotated[str, pydantic.Field(pattern=r"^0x[0-9a-f]{64}$")]
Address = Annotated[
    str,
    pydantic.Field(pattern=r"^0x[0-9a-fA-F]{40}$"),
    pydantic.AfterValidator(checksummed),
]


def hash_of(data: bytes) -> str:
    return encode_hex(keccak(data))


def digest_of(fields: dict[str, Any]) -> str:
    """Keccak-256 of every field but `digest`, as compact ASCII JSON with sorted keys."""
    content = {key: value for key, value in fields.items() if key != "digest"}
    return hash_of(json.dumps(content, sort_keys=True, separators=(",", ":")).encode())


def text_of(content: bytes) -> str:
    """A document's text. PowerShell saves it as UTF-16, and Notepad with a byte-order mark."""
    _require_short(content)
    return content.decode(json.detect_encoding(content))


def require_readable(content: bytes) -> None:
    """Every value but the first follows one of these marks, so nothing need be parsed."""
    _require_short(content)
    if sum(map(content.count, b",[{")) > MAX_VALUES:
        raise BadInput(f"it holds more than the limit of {MAX_VALUES:,} values")


def _require_short(content: bytes) -> None:
    if len(content) > MAX_BYTES:
        raise BadInput(f"it is larger than the limit of {MAX_BYTES // 2**20} MiB")


def read_json(content: bytes) -> dict[str, Any]:
    """The JSON object in a file."""
    require_readable(content)
    try:
        # `json.loads(content)` alone would crash on deep nesting, as eth-account lifts Python's
        # recursion limit. pydantic's parser bounds it, but reads only UTF-8 and allows repeats.
        text = text_of(content)
        pydantic_core.from_json(text)
        fields = json.loads(text, object_pairs_hook=_without_repeats)
    except ValueError as error:
        raise BadInput(f"it is not complete, valid JSON ({error})") from None
    if not isinstance(fields, dict):
        raise BadInput("it is not a JSON object")
    return fields


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A repeated key would let a reader see one value while the checks see another."""
    fields = dict(pairs)
    if len(fields) != len(pairs):
        raise ValueError("a key is repeated")
    return fields


def kind_of(fields: dict[str, Any]) -> str | None:
    """What a file says that it is, such as `record`."""
    stated = fields.get("format")
    ours = isinstance(stated, str) and stated.startswith("shiftora.")
    return str(stated).removeprefix("shiftora.") if ours else None


def require_intact(fields: dict[str, Any]) -> None:
    if fields.get("digest") != digest_of(fields):
        raise Refused(f"the {kind_of(fields)} was altered: its content does not match its digest")


class Part(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(strict=True, extra="forbid", frozen=True, defer_build=True)

    @classmethod
    def __pydantic_init_subclass__(cls, **settings: Any) -> None:
        """Only the first fault is told, and one for each item of a long list takes gigabytes."""
        for field in cls.model_fields.values():
            kinds = field.annotation, *get_args(field.annotation)
            if {list, dict} & set(map(get_origin, kinds)):
                field.metadata = [pydantic.FailFast(), *field.metadata]

    @pydantic.model_validator(mode="before")
    @classmethod
    def _has_few_keys(cls, fields: Any) -> Any:
        """For the same reason, as each unknown key is a fault."""
        if isinstance(fields, dict) and len(fields) > _MOST_KEYS:
            raise ValueError(f"it has {len(fields):,} keys")
        return fields


class Document(Part):
    KIND: ClassVar[str]
    SEALED: ClassVar[bool] = False
    """Whether it has a digest. That exposes edits and damage; anyone can recompute it."""

    @property
    def kind(self) -> str:
        return self.KIND

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        try:
            return cls.model_validate(fields, context=_STORED)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))[:80] or "fields"
            kind = kind_of(fields)
            raise BadInput(f"it is not a valid {kind}: {where}: {first['msg']}") from None

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    @pydantic.model_serializer(mode="wrap")
    def _write(self, serialize: pydantic.SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields = {"format": f"shiftora.{self.kind}", "version": VERSION} | serialize(self)
        return dict(fields | ({"digest": digest_of(fields)} if self.SEALED else {}))

    @pydantic.model_validator(mode="wrap")
    @classmethod
    def _read(
        cls,
        fields: Any,
        validate: pydantic.ModelWrapValidatorHandler[Self],
        info: pydantic.ValidationInfo,
    ) -> Self:
        """A figure that the others give is written for a reader's sake, and is checked here."""
        if info.context != _STORED or not isinstance(fields, dict):
            return validate(fields)
        _require_version(fields)
        derived = list(cls.model_computed_fields)
        framing = {"format", "version", *derived, *["digest"] * cls.SEALED}
        document = validate({key: value for key, value in fields.items() if key not in framing})
        if cls.SEALED:
            require_intact(fields)
        if kind_of(fields) != document.kind:
            raise BadInput(f'its "format" is not "shiftora.{document.kind}", as its content is')
        for key in derived:
            if json.dumps(fields.get(key)) != json.dumps(getattr(document, key)):
                raise Refused(f"the {document.kind}'s {key} does not follow from its other figures")
        return document


def _require_version(fields: dict[str, Any]) -> None:
    version = fields.get("version")
    if type(version) is int and version > VERSION:
        raise NewerVersion(
            f"it is a version {version} {kind_of(fields)}, and this Shiftora reads up to version "
            f"{VERSION}; upgrade Shiftora"
        )
    if type(version) is not int or version != VERSION:
        raise BadInput('its "version" is not one that Shiftora has written')
