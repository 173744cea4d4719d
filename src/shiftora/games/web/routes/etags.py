"""Conditional requests (RFC 9110). A game's ETag is its revision, in quotes."""

import re
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, Header, HTTPException

from shiftora.games.practice.games import Revisions, StaleWrite
from shiftora.games.web.problems import documented

ETAG = {"ETag": {"required": True, "schema": {"type": "string"}}}
STALE = documented({412: "The game is no longer at the If-Match ETag; nothing was changed."})

_TAG = re.compile(r'(W/)?"([0-9]{1,18})"')


def etag(revision: int) -> str:
    return f'"{revision}"'


def _revisions(header: str, weak_too: bool) -> Revisions:
    if header.strip() == "*":
        return None
    return {int(number) for weak, number in _TAG.findall(header) if weak_too or not weak}


async def _if_match(if_match: Annotated[str, Header()] = "*") -> AsyncIterator[Revisions]:
    try:
        yield _revisions(if_match, weak_too=False)
    except StaleWrite as error:
        raise HTTPException(412, str(error)) from error


async def _if_none_match(if_none_match: Annotated[str, Header()] = "") -> Revisions:
    return _revisions(if_none_match, weak_too=True)


IfMatch = Annotated[Revisions, Depends(_if_match)]
IfNoneMatch = Annotated[Revisions, Depends(_if_none_match)]
