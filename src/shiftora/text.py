"""Wording that every layer shares."""

import re


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def plain(text: str) -> str:
    """Text from a user, a file or a node, as one line that cannot steer the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def without_urls(message: str) -> str:
    """A node's URL, with its API key, may have been typed where a file's name belongs."""
    return re.sub(r"\b(?:https?|wss?):/+[^/\s]\S*", "<URL>", message)
