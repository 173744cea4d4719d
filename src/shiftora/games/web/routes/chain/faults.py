"""The problems that any chain route may answer with."""

from shiftora.games.web.problems import documented

FAULTS = documented(
    {
        400: "The input is malformed or out of range.",
        409: "The rules, a recheck or the node refused; nothing was sent.",
        503: "The node did not answer.",
        "default": "A foreign Host or Origin (403), or a body that is too large (413).",
    }
)
