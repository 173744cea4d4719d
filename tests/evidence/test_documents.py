"""Every stored format: damaged files are refused clearly, in today's version and the first."""

import json

import pydantic
import pytest

from shiftora.errors import BadInput, Refused
from shiftora.evidence.document import MAX_BYTES, MAX_VALUES, digest_of, read_json
from shiftora.evidence.manifest import Manifest
from shiftora.evidence.plan import Plan
from shiftora.evidence.record import Record
from shiftora.workflows.store import documents
from tests.support.forging import sealed
from tests.support.stored import MODELS, fixture, opened, stored


@pytest.fixture(params=["first version", "today's version"])
def fields_of(request):
    if request.param == "first version":
        return lambda kind: stored(f"{kind}-v1")
    return lambda kind: fixture(f"{kind}-v1").as_json()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_document_survives_reformatting_by_an_editor(encoding, fields_of):
    text = json.dumps(fields_of("record"), indent="\t", sort_keys=True).replace("\n", "\r\n")
    assert opened(read_json(text.encode(encoding))) == fixture("record-v1")


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"", "not complete, valid JSON"),
        (b'{"format": "shiftora.rev', "not complete, valid JSON"),
        (b"\xff\xfe\xfd", "not complete, valid JSON"),
        (b"[" * 100_000 + b"]" * 100_000, "not complete, valid JSON"),
        (b'{"a": 1, "a": 2}', "a key is repeated"),
        (b"[]", "not a JSON object"),
        (b"{}" + b" " * (MAX_BYTES - 1), "larger than the limit of 64 MiB"),
        (b"{}" + b" " * (MAX_BYTES - 2), "not a record"),
        (b"[" + b"{}," * (MAX_VALUES // 2) + b"{}]", "more than the limit of 800,000 values"),
    ],
    ids=range(9),
)
def test_file_that_is_no_document_is_named_with_its_fault(tmp_path, content, named):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(BadInput, match=f"file: .*{named}"):
        documents.load(Record, tmp_path / "file")


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"version": 9}, "version 9 .* upgrade Shiftora"),
        ({"version": 0}, "not one that Shiftora has written"),
        ({"version": "1"}, "not one that Shiftora has written"),
        ({"format": "other"}, 'its "format"'),
        ({"surplus": 1}, "surplus: Extra inputs"),
    ],
)
def test_other_version_format_or_field_is_refused(kind, changes, named, fields_of):
    with pytest.raises(BadInput, match=named):
        opened(sealed(fields_of(kind) | changes), kind=kind)


@pytest.mark.parametrize("amount", ["-1", "1.5", "0x1", "²", "\u0661", str(2**256), 1.0, None])
def test_wei_is_a_whole_decimal_number(amount, fields_of):
    with pytest.raises(BadInput, match="balance" if amount else "Field required|as its content is"):
        opened(sealed(fields_of("preview") | {"balance": amount}))


@pytest.mark.parametrize("kind", ["preview", "review", "record"])
def test_document_without_its_digest_is_refused(kind, fields_of):
    fields = fields_of(kind)
    assert fields.pop("digest") == digest_of(fields)
    with pytest.raises(Refused, match="does not match its digest"):
        opened(fields)


@pytest.mark.parametrize(
    "flood", [{"steps": [0] * 999}, {"labels": dict.fromkeys("abc")}, dict.fromkeys(range(999))]
)
def test_flood_of_faults_is_not_gathered(flood):
    with pytest.raises(pydantic.ValidationError) as raised:
        Plan.model_validate({"chain_id": 1, "sender": "0x" + "1" * 40} | flood)
    assert raised.value.error_count() <= 2


def test_part_of_the_wrong_type_is_named():
    with pytest.raises(BadInput, match="valid record: plan: Input should be"):
        Record.from_json(fixture("record-v1").as_json() | {"plan": []})


@pytest.mark.parametrize(
    ("name", "changes", "named"),
    [
        ("review-v1", {"nonce": None}, "needs all three"),
        ("review-v1", {"nonce": None, "fee_cap": None, "worst_cost": "0"}, "needs all three"),
        ("review-v1", {"valid_for": None}, "both expires_at and valid_for"),
        ("review-v1", {"salt": "0x" + "0" * 64}, "only a whole preview has salt"),
        ("review-v1", {"compiler": "vyper"}, "only a whole preview has compiler"),
        ("review-v1", {"changes": []}, "only a whole preview has changes"),
        ("review-v1", {"preview_digest": "0x" + "0" * 64}, "no part of a preview"),
        ("review-v1", {"expires_at": None, "valid_for": None}, 'is not "shiftora.plan"'),
        ("review-v1", {"worst_cost": "1"}, "worst_cost does not follow"),
        ("preview-v1", {"shortfall": "1"}, "shortfall does not follow"),
        ("preview-v1", {"broadcast": 0}, "broadcast does not follow"),
    ],
)
def test_plan_that_belies_itself_is_refused(name, changes, named):
    with pytest.raises((BadInput, Refused), match=named):
        Plan.from_json(sealed(fixture(name).as_json() | changes))


def test_manifest_needs_only_its_fixed_keys_and_names_a_missing_contract():
    deployed = {"address": "0x" + "ab" * 20, "runtime_hash": "0x" + "0" * 64, "block": 1}
    least = {
        "format": "shiftora.manifest",
        "version": 1,
        "chain_id": 1,
        "contracts": {"A": deployed},
    }
    manifest = opened(least)
    assert manifest.contract("A").address == "0xABaBaBaBABabABabAbAbABAbABabababaBaBABaB"
    with pytest.raises(BadInput, match="has no Sudoku contract"):
        manifest.contract("Sudoku")


def test_manifest_names_a_compiler_only_if_it_made_every_contract():
    both = fixture("manifest-v1")
    entry, empty = both.contract("Sudoku"), Manifest(chain_id=1, contracts={})
    assert empty.adding({"Sudoku": entry}, ["other"]).compiler == "other"
    assert both.adding({"Third": entry}, [both.compiler]).compiler == both.compiler
    assert both.adding({"Third": entry}, ["other"]).compiler is None
