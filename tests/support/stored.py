"""The files that the releases stored, kept in tests/fixtures."""

import json

from shiftora.evidence.document import kind_of
from shiftora.evidence.manifest import Manifest
from shiftora.evidence.plan import Plan
from shiftora.evidence.record import Record
from shiftora.workflows.send.journal import Entries
from shiftora.workflows.store import documents
from tests.support.programs import ROOT

FIXTURES = ROOT / "tests/fixtures"
MODELS = {
    "preview": Plan,
    "review": Plan,
    "manifest": Manifest,
    "record": Record,
    "journal": Entries,
}


def stored(name):
    return json.loads((FIXTURES / f"{name}.json").read_text())


def opened(fields, path=None, kind=None):
    kind = kind or kind_of(fields)
    return documents.opened(MODELS[kind], fields, path, kind)


def fixture(name):
    """As today's model."""
    return opened(stored(name), FIXTURES / f"{name}.json")
