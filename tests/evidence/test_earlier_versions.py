"""Files of every version open whole, and a damaged or forged one is refused as it always was."""

from dataclasses import replace

import pytest

from shiftora.builds.build import Build
from shiftora.builds.registry import current_build
from shiftora.errors import BadInput, Refused, ShiftoraError
from shiftora.evidence.creation import created_address
from shiftora.evidence.document import VERSION, digest_of, kind_of
from shiftora.evidence.facts import Log
from shiftora.evidence.plan import Step
from shiftora.evidence.safe import EXECUTION_SUCCESS
from shiftora.rpc.flight import ONE_LOOK
from shiftora.workflows.check.records import verify_record
from shiftora.workflows.predict import opening
from shiftora.workflows.store import documents
from shiftora.workflows.store.builds import build_hash_of, keep_build
from tests.support.forging import changed, sealed
from tests.support.judging import HASH, STRANGER, paid
from tests.support.network import WALLET
from tests.support.stored import FIXTURES, fixture, opened, stored

FILES = [*FIXTURES.glob("*-v*.json"), *FIXTURES.glob("*-v*/*.json")]
NAMES = sorted(str(file.relative_to(FIXTURES).with_suffix("")) for file in FILES)


def named(kind):
    return [name for name in NAMES if kind_of(stored(name)) == kind]


def forged(name, path, new):
    fields = sealed(changed(stored(name), path, new))
    return opened(fields, FIXTURES / f"{name}.json", kind_of(stored(name)))


def proposal(name, fields=None):
    fields = sealed(fields or stored(name))
    return opening.opened(fields, kind_of(fields), FIXTURES / f"{name}.json")


def values_in(fields, path=()):
    """Each value, with its path."""
    for key, value in fields.items() if isinstance(fields, dict) else enumerate(fields):
        yield (*path, key), value
        if isinstance(value, dict | list):
            yield from values_in(value, (*path, key))


def test_every_released_version_of_every_kind_has_a_fixture():
    found = {(kind_of(fields), fields["version"]) for fields in map(stored, NAMES)}
    kinds = "preview", "review", "record", "manifest", "journal"
    assert found >= {(kind, version) for kind in kinds for version in range(1, VERSION + 1)}


@pytest.mark.parametrize("name", NAMES)
def test_it_opens_whole_and_is_saved_as_todays_version(name, tmp_path):
    documents.save(document := fixture(name), tmp_path / "again.json")
    again = documents.read_fields(tmp_path / "again.json")
    assert (again["version"], opened(again)) == (VERSION, document)
    # These only repeated other fields.
    gone = {"format", "version", "digest", "action", "predicted_by", "caveat", "needs"}
    kept = [value for _, value in values_in(again)]
    lost = [
        path
        for path, value in values_in(stored(name))
        if not (isinstance(value, dict | list) or gone & set(path) or value in kept)
    ]
    assert [path for path in lost if path[-1] != "event"] == []


@pytest.mark.parametrize("name", named("review") + named("preview"))
def test_plan_follows_from_its_builds_and_keeps_its_digest(name):
    assert proposal(name).digest == stored(name)["digest"]
    assert (fixture(name).digest == stored(name)["digest"]) == (stored(name)["version"] == VERSION)


@pytest.mark.parametrize("name", named("record"))
def test_record_verifies_with_the_verdict_that_it_stored(name):
    outcome = verify_record(fixture(name), None, ONE_LOOK)
    verdict = stored(name)["verdict"]
    assert outcome.finding.verdict == verdict
    assert outcome.exit_status == {"matched": 0, "not checked": 3}[verdict]


@pytest.mark.parametrize("name", [name for name in NAMES if "digest" in stored(name)])
def test_edit_is_caught_by_the_stored_digest(name):
    fields = stored(name)
    edit = {"verdict": "reverted"} if "verdict" in fields else {"chain_id": 1}
    with pytest.raises(Refused, match="was altered"):
        opened(fields | edit, FIXTURES / f"{name}.json")


@pytest.mark.parametrize(
    ("name", "path"), [("record-v1", ["review"]), ("journal-v1", ["entries", 0, "review"])]
)
def test_review_inside_another_file_is_held_to_its_own_digest(name, path):
    fields = changed(stored(name), [*path, "nonce"], 99)
    with pytest.raises(Refused, match="the review was altered"):
        opened(fields | ({"digest": digest_of(fields)} if "digest" in fields else {}))


_FREE = {"transaction", "receipt", "header", "proofs", "settings", "arguments", "abi"}
"""Their keys are a node's or a compiler's."""


@pytest.mark.parametrize("name", [name for name in NAMES if "release" not in name])
def test_unknown_key_is_refused_in_every_part(name):
    fields = stored(name)
    for path, part in [((), fields), *values_in(fields)]:
        if isinstance(part, dict) and not {*_FREE, "before", "after"} & set(path):
            with pytest.raises(BadInput, match="surplus"):
                forged(name, path, part | {"surplus": 1})


@pytest.mark.parametrize(
    ("name", "path", "new"),
    [
        ("review-v1", ["labels"], {}),
        ("review-v3", ["events", 0, "name"], "Bank"),
        ("preview-v1", ["changes"], []),
        ("preview-v1", ["contracts", "Sudoku", "step"], 1),
        ("deployment-v3/preview", ["steps", 0, "traced"], True),
        ("deployment-v3/preview", ["steps", 0, "creates", 0, "init_code_hash"], HASH),
        ("release-v3/preview", ["salt"], HASH),
    ],
)
def test_key_of_another_version_or_kind_is_refused(name, path, new):
    part = dict(values_in(stored(name))).get(tuple(path[:-1]), stored(name))
    with pytest.raises(BadInput, match=f"{path[-1]}: Extra inputs"):
        forged(name, path[:-1], part | {path[-1]: new})


@pytest.mark.parametrize(
    "name", ["review-v3", "record-v2", "record-v3-creation", "journal-v3", "deployment-v2/preview"]
)
def test_value_of_the_wrong_kind_never_crashes(name):
    paths = [path for path, _ in values_in(stored(name)) if not _FREE & set(path[:-1])]
    refused = 0
    for number, path in enumerate(paths):
        try:
            forged(name, path, [None, -1, "x", [[]], {"a": 1}, 1.5][number % 6])
        except ShiftoraError:
            refused += 1
    assert refused > len(paths) * 0.6


@pytest.mark.parametrize(
    ("name", "path", "new", "said"),
    [
        ("review-v1", ["expires_at"], None, "valid review: expires_at: Field required"),
        ("preview-v1", ["balance"], None, "valid preview: balance: Field required"),
        ("preview-v1", ["contracts"], {}, "contracts: it has none"),
        ("preview-v1", ["worst_cost"], "1", "worst_cost does not follow"),
        ("preview-v1", ["shortfall"], "1", "shortfall does not follow"),
        ("preview-v1", ["broadcast"], True, "broadcast does not follow"),
        ("preview-v1", ["contracts", "Sudoku", "init_code_hash"], HASH, "not a packaged build"),
        ("deployment-v3/preview", ["steps", 0, "events"], None, "has no events"),
        ("review-v1", ["action", "args", 0], 1, "does not follow from the action"),
        ("review-v1", ["action", "function"], "start", "does not follow from the action"),
        ("review-v3", ["caveat"], "it is proven", "not that of a simulation"),
        ("review-v3", ["abi", 0, "name"], "refund", "is not a call of refund"),
        ("review-v3", ["abi", 1, "inputs", 0, "type"], "uint7", "does not describe the call"),
        ("record-v3", ["review", "events", 1, "event"], 0, "not a valid record"),
        ("record-v1", ["review"], None, "either a review or a prediction"),
        ("record-v1", ["review"], [], "valid record: review: Input should be"),
        ("record-v1", ["review", "version"], 4, "format or version"),
        ("record-v3-creation", ["review"], stored("review-v1"), "either a review or a prediction"),
        ("record-v3-creation", ["release", "steps"], [], "steps: it has none"),
    ],
)
def test_file_that_belies_itself_is_refused(name, path, new, said):
    with pytest.raises((BadInput, Refused), match=said):
        forged(name, path, new)


def test_address_has_one_name():
    log = stored("review-v3")["events"][0]
    with pytest.raises(Refused, match="both Shop and Bank"):
        forged("review-v3", ["events", 0], log | {"emitter": "Bank"})


def test_review_by_rules_is_one_move_with_no_label():
    plan, old = fixture("review-v1"), stored("review-v1")
    (step,) = plan.steps
    assert (plan.valid_for, fixture("review-v2").valid_for, plan.labels) == (60, 3600, {})
    assert step.move.model_dump() == {key: old[key] for key in ("game", "before", "after")}
    assert (step.gas, step.gas_limit, step.returned) == (33_930, 40_716, None)


def test_each_event_goes_to_the_label_of_its_own_emitter():
    labels, abi = fixture("record-v3").plan.labels, stored("record-v3")["review"]["abi"]
    assert {each.name: each.abi for each in labels.values()} == {"Shop": abi[:2], "Helper": abi[2:]}


def test_address_is_no_name():
    plan = forged("review-v3", ["name"], stored("review-v3")["contract"])
    assert [label.name for label in plan.labels.values()] == [None]


def test_steps_of_a_preview_that_had_none_come_from_its_builds():
    plan = fixture("deployment-v2/preview")
    assert [(each.step, each.salt) for each in plan.contracts.values()] == [
        (step, plan.salt) for step in (None, 0, 1, 2)
    ]
    assert [(s.events, s.returned, s.traced) for s in plan.steps] == [(None, None, False)] * 3
    assert [bool(step.creates[0].unknown_bytes) for step in plan.steps] == [False, False, True]
    assert [step.events for step in fixture("preview-v1").steps] == [[], []]


def test_only_a_scripts_preview_was_traced_and_read_the_views():
    script, named = fixture("release-v3/preview"), fixture("deployment-v3/preview")
    assert ({step.traced for step in script.steps}, bool(script.changes)) == ({True}, True)
    assert (named.steps[0].traced, named.changes) == (False, None)


def test_preview_whose_own_build_is_missing_says_where_it_goes(tmp_path):
    with pytest.raises(BadInput, match=r"build of Counter is missing; put .*Counter-70f7b7c57462"):
        opened(stored("deployment-v2/preview"), tmp_path / "preview.json")


@pytest.mark.parametrize(("shown", "now"), [(15_000_000_000, "1.5"), (7, 7)])
def test_decimal_that_was_shown_as_its_integer_is_shown_as_a_decimal(shown, now, tmp_path):
    rate = {"name": "rate", "type": "int168", "internalType": "decimal"}
    build = Build.from_json(stored("deployment-v2/builds/Counter-70f7b7c57462"))
    build = replace(build, abi=[{"type": "constructor", "inputs": [rate]}])
    keep_build(path := tmp_path / "preview.json", build)
    fields = stored("deployment-v2/preview")
    counter = fields["contracts"]["Counter"] | {
        "build_hash": build_hash_of(build),
        "arguments": {"rate": shown},
        "encoded_arguments": f"0x{15_000_000_000:064x}",
    }
    cost = counter["gas_limit"] * int(fields["fee_cap"]["max_fee_per_gas"])
    fields |= {"contracts": {"Counter": counter}, "worst_cost": str(cost)}
    assert opened(sealed(fields), path).contracts["Counter"].arguments == {"rate": now}


def test_preview_with_nothing_left_to_send_opens():
    fields = stored("deployment-v2/preview") | {"worst_cost": "0"}
    fields["contracts"] = {"ShiftoraTiles": fields["contracts"]["ShiftoraTiles"]}
    assert proposal("deployment-v2/preview", fields).transactions() == []


def test_creation_that_nobody_asked_for_has_no_terms():
    plan = forged("record-v3-creation", ["release", "nonce"], None).plan
    assert (plan.nonce, plan.fee_cap, plan.approved) == (None, None, [])
    assert plan.preview_digest == stored("record-v3-creation")["release"]["preview_digest"]


_SYSTEM = "0x" + "f" * 39 + "e"


@pytest.mark.parametrize(
    ("name", "emitter", "verdict"),
    [
        ("record-v2-simulated", _SYSTEM, "matched"),
        ("record-v2-simulated", STRANGER, "reverted"),
        ("record-v3", _SYSTEM, "reverted"),
    ],
)
def test_verdict_is_corrected_only_where_its_release_knew_less(name, emitter, verdict):
    fields = stored(name) | {"verdict": "reverted"}
    fields["receipt"]["logs"].append(paid(1, emitter=emitter).as_json())
    assert opened(sealed(fields)).verdict == verdict


def test_verdict_on_a_transaction_that_is_older_than_its_review_is_corrected():
    fields = stored("record-v1")
    fields["review"] |= {"block": 99, "nonce": 99}
    assert opened(sealed(fields)).verdict == "diverged"


def test_verdict_on_a_safes_transaction_is_corrected():
    fields = stored("record-v2-simulated")
    account = fields["review"]["account"].lower()
    fields["transaction"]["from"] = STRANGER
    fields["receipt"]["logs"].append(Log(account, (EXECUTION_SUCCESS,), bytes(64)).as_json())
    assert opened(sealed(fields)).verdict == "diverged"


def deployments_entry(step):
    """As versions 1 and 2 kept it."""
    fees = {"gas": 90_000, "maxFeePerGas": 9, "maxPriorityFeePerGas": 1}
    call = {"data": step.data} | ({"to": step.to} if step.to else {}) if step else {}
    signed = WALLET.sign_transaction({"chainId": 5, "nonce": 3, **fees, **call}).raw_transaction
    flight = {"hash": HASH, "sender": WALLET.address, "nonce": 3}
    flight["signed"] = "0x" + signed.hex() if step else None
    entry = {"genesis": None, "request": f"deploy Any {HASH}", "flight": flight, "review": None}
    path = FIXTURES / f"5-{WALLET.address}.json"
    plan = opened(stored("journal-v1") | {"entries": [entry]}, path).entries[0].plan
    assert (plan.chain_id, plan.sender, plan.preview_digest) == (5, WALLET.address, HASH)
    return plan


def test_deployments_entry_gets_its_step_from_its_signed_bytes():
    build, address = current_build("Sudoku"), created_address(WALLET.address, 3)
    plan = deployments_entry(step := Step(None, 0, build.init_code))
    (planned,) = plan.steps
    assert (planned.step, planned.gas_limit, planned.events) == (step, 90_000, None)
    assert (plan.nonce, plan.fee_cap.max_fee_per_gas, plan.labels[address].name) == (3, 9, "Sudoku")
    assert [(new.address, new.code_hash) for new in planned.creates] == [
        (address, build.runtime_hash)
    ]


def test_deployments_entry_claims_no_more_than_its_bytes_show():
    own = deployments_entry(Step(None, 0, b"own code"))
    assert (own.steps[0].data, own.steps[0].creates, own.labels) == (b"own code", [], {})
    cancelled = deployments_entry(Step(WALLET.address, 0, b""))
    assert cancelled.steps == deployments_entry(None).steps == []
