"""The checks of code, origin and names, and the comparison of creations."""

from dataclasses import replace

import pytest

from shiftora.builds.abi import AbiFunction
from shiftora.builds.build import Build
from shiftora.builds.registry import current_build
from shiftora.errors import Refused
from shiftora.evidence.creation import FACTORY, create2_address, created_address
from shiftora.evidence.directory import Directory
from shiftora.evidence.document import hash_of
from shiftora.evidence.effects import NewContract
from shiftora.evidence.facts import ContractOnChain, KnownContract, Listing, Origin
from shiftora.evidence.judge.contracts import check_contract, is_init_code_of, require_code
from shiftora.evidence.judge.entries import EntryFacts, check_release_logs, judge_entry
from shiftora.evidence.judge.names import check_listing
from shiftora.evidence.labels import Label
from shiftora.evidence.manifest import Deployed, Manifest
from shiftora.evidence.plan import Move, Step
from shiftora.evidence.release_log import ReleaseLog
from tests.support.judging import (
    HASH,
    ME,
    PAID,
    PAY,
    RELAYER,
    SHOP,
    STRANGER,
    but,
    judged,
    logging,
    paid,
    pay,
    plan_of,
    sent,
    unapproved,
)

ABI = [PAY.entry, PAID.entry]
BUILD = Build("Shop", "vyper 0.4.3", {}, ABI, b"init", b"code", {})
CODE_HASH, SALT = hash_of(b"code"), bytes(32)
ENTRY = Deployed(
    address=SHOP,
    runtime_hash=CODE_HASH,
    block=50,
    transaction_hash=HASH,
    encoded_arguments="0xaa",
    build_hash=HASH,
)
KNOWN = KnownContract("Shop", SHOP, CODE_HASH, [BUILD], ENTRY)
CREATING = Step(None, 0, b"init\xaa")
ORIGIN = Origin(50, sent(CREATING).transaction, CREATING.data)
FOUND = ContractOnChain(b"code", ORIGIN)


def with_entry(**changes):
    return KNOWN._replace(entry=ENTRY.model_copy(update=changes))


@pytest.mark.parametrize(
    ("known", "found", "code", "origin"),
    [
        (KNOWN, FOUND, "passed", "passed"),
        (KNOWN, ContractOnChain(b"else", ORIGIN), "failed", "not checked"),
        (
            KNOWN._replace(runtime_hash=hash_of(b"else")),
            ContractOnChain(b"else"),
            "failed",
            "not checked",
        ),
        (KNOWN._replace(builds=[]), FOUND, "not checked", "not checked"),
        (with_entry(build_hash=None)._replace(builds=[]), FOUND, "not checked", "not checked"),
        (
            with_entry(build_hash=None)._replace(name="Sudoku", builds=[]),
            FOUND,
            "failed",
            "not checked",
        ),
        (KNOWN._replace(name="Sudoku", builds=[]), FOUND, "not checked", "not checked"),
        (KNOWN, ContractOnChain(b"code"), "passed", "not checked"),
        (KNOWN, ContractOnChain(b"code", Origin(50)), "passed", "not checked"),
        (KNOWN, ContractOnChain(b"code", Origin(50, None, b"evil\xaa")), "passed", "failed"),
        (KNOWN, ContractOnChain(b"code", Origin(50, None, b"init")), "passed", "failed"),
        (with_entry(init_code_hash=HASH), FOUND, "passed", "failed"),
        (with_entry(salt=HASH), ContractOnChain(b"code"), "passed", "not checked"),
        (
            with_entry(salt="0x" + SALT.hex())._replace(
                address=create2_address(SALT, CREATING.data)
            ),
            ContractOnChain(b"code"),
            "passed",
            "passed",
        ),
    ],
)
def test_code_and_origin(known, found, code, origin):
    assert [check.status for check in check_contract(known, found).values()] == [code, origin]


def test_other_code_is_refused():
    require_code("Shop", CODE_HASH, SHOP, b"code")
    with pytest.raises(Refused, match="is not Shop"):
        require_code("Shop", CODE_HASH, SHOP, b"else")


def test_only_metadata_that_cannot_run_may_differ():
    build = current_build("ShiftoraTiles")
    end = build.init_code.index(build.runtime_code) + len(build.runtime_code)

    def flipped(at):
        return build.init_code[:at] + bytes([build.init_code[at] ^ 1]) + build.init_code[at + 1 :]

    codes = build.init_code[:end], flipped(end + 3), flipped(end + 40), flipped(end - 1), flipped(0)
    assert [is_init_code_of(build, code) for code in codes] == [True, True, False, False, False]


@pytest.mark.parametrize(
    ("block", "index", "status"), [(99, 9, "passed"), (100, 0, "passed"), (100, 1, "failed")]
)
def test_contract_has_to_be_older_than_the_call(block, index, status):
    origin = Origin(block, sent(CREATING, transactionIndex=index).transaction, CREATING.data)
    known = {"known": {SHOP: KNOWN}, "contracts": {SHOP: ContractOnChain(b"code", origin)}}
    judgement = judged(plan_of(pay()), sent(pay().step, [paid(5)]), **known)
    assert judgement.checks["origin"].status == status


@pytest.mark.parametrize(
    ("found", "status"),
    [(FOUND, "passed"), (ContractOnChain(b""), "failed"), (None, "not checked")],
)
def test_contract_called_by_address_is_held_to_the_reviewed_code(found, status):
    case = plan_of(pay(runtime_hash=CODE_HASH)), sent(pay().step, [paid(5)])
    assert judged(*case, contracts={SHOP: found}).checks["same_code"].status == status
    assert "code" not in judged(*case, contracts={SHOP: found}, rechecked=True).checks


def labelled(name="Shop", abi=ABI, planned=None, **more):
    """A plan that calls the shop."""
    return plan_of(planned or pay(**more), labels={SHOP: Label(name=name, abi=abi)})


def with_a_strangers_log(**label):
    planned = pay(events=logging(STRANGERS))
    return plan_of(planned, labels={STRANGER: Label(**label)} if label else {})


def renamed(entry):
    return entry | {
        "inputs": [each | {"name": f"other{n}"} for n, each in enumerate(entry["inputs"])]
    }


SIGNATURE = AbiFunction.from_signature("pay(uint)").entry
UNDECLARED, STRANGERS = paid(5)._replace(topics=()), paid(5, emitter=STRANGER)
UNUSED = AbiFunction.from_signature("refund(uint)").entry


@pytest.mark.parametrize(
    ("plan", "listed", "status"),
    [
        (labelled(), KNOWN, "passed"),
        (labelled(), None, "failed"),
        (labelled(), KNOWN._replace(builds=[]), "not checked"),
        (labelled("Bank"), KNOWN, "failed"),
        (labelled(runtime_hash=HASH), KNOWN, "failed"),
        (labelled(runtime_hash=CODE_HASH), KNOWN, "passed"),
        (labelled(abi=[renamed(ABI[0]), ABI[1]]), KNOWN, "failed"),
        (labelled(abi=[ABI[0], renamed(ABI[1])]), KNOWN, "failed"),
        (labelled(None, [renamed(ABI[0])]), KNOWN, "failed"),
        (labelled(abi=[]), KNOWN, "passed"),  # the build then gives the words
        (labelled(abi=[SIGNATURE]), KNOWN, "failed"),
        (labelled(abi=[SIGNATURE]), KNOWN._replace(builds=[]), "passed"),
        (labelled(logged=False), KNOWN, "failed"),
        (labelled(traced=True), KNOWN, "passed"),
        (labelled(abi=ABI[:1], traced=True), KNOWN, "failed"),
        (labelled(abi=ABI[:1], traced=True), KNOWN._replace(builds=[]), "not checked"),
        (labelled(abi=ABI[:1], traced=True, events=logging(UNDECLARED)), KNOWN, "passed"),
        (labelled(abi=ABI[:1], traced=True, events=logging(STRANGERS)), KNOWN, "passed"),
        (labelled(None, [SIGNATURE], traced=True), KNOWN, "passed"),
        (with_a_strangers_log(name="Shop"), KNOWN, "failed"),
        (with_a_strangers_log(), KNOWN, "passed"),
        (with_a_strangers_log(abi=[ABI[1]]), KNOWN, "not checked"),
        (labelled(None, [SIGNATURE]), None, "passed"),
        (labelled(None, [SIGNATURE]), KNOWN, "passed"),
        (labelled(None, [UNUSED]), None, "failed"),
        (labelled(None, [ABI[0]]), None, "not checked"),
    ],
)
def test_names_are_held_to_the_manifests_builds(plan, listed, status):
    listing = Listing(1, {SHOP: listed} if listed else {})
    assert check_listing(plan, listing).status == status
    assert "wrong chain" in check_listing(but(plan, chain_id=2), listing).reason


@pytest.mark.parametrize(
    ("plan", "status"),
    [
        (labelled(), "not checked"),
        (labelled(None, [SIGNATURE]), None),
        (labelled(None, [SIGNATURE, ABI[1]]), "not checked"),
        (labelled("Shop", [SIGNATURE]), "not checked"),
        (labelled(None, [ABI[0]]), "not checked"),
        (labelled(None, [UNUSED]), "failed"),
        (plan_of(pay(), labels={STRANGER: Label(name="Bank")}), "failed"),
    ],
)
def test_with_no_manifest_only_what_names_nothing_needs_no_check(plan, status):
    assert statuses(plan, sent(pay().step, [paid(5)])).get("deployment") == status


def statuses(plan, landed, **known):
    return judged(plan, landed, **known).as_json()["checks"]


def test_no_check_claims_a_manifest_or_a_build_that_it_did_not_use():
    plan, landed = labelled(None, [SIGNATURE], runtime_hash=CODE_HASH), sent(pay().step, [paid(5)])
    lacking = statuses(plan, landed, listing=Listing(1, {}), contracts={SHOP: FOUND})
    assert lacking == dict.fromkeys(("inclusion", "canonical", "same_code"), "passed")
    listed = {"listing": Listing(1, {SHOP: KNOWN}), "known": {SHOP: KNOWN}}
    assert statuses(plan, landed, **listed, contracts={SHOP: FOUND}) == dict.fromkeys(
        ("inclusion", "deployment", "canonical", "code", "origin"), "passed"
    )


def creation(step=CREATING, address=SHOP, **new):
    creates = [NewContract(**{"address": address, "code_hash": CODE_HASH} | new)]
    return pay(**step._asdict(), creates=creates, events=logging(paid(5, emitter=address)))


def said_of(planned, landed, code=b"code", origin=None):
    found = {planned.contract: ContractOnChain(code, origin)}
    directory = Directory({planned.contract: "Shop"})
    return ": ".join(judged(plan_of(planned), landed, directory, contracts=found).finding)


def test_plain_creation_matches_only_at_its_address_with_its_code():
    planned = creation(CREATING, created_address(ME, 7))
    logs = [planned.events[0].log]
    assert said_of(planned, sent(CREATING, logs)).startswith("matched: it deployed Shop, and the")
    assert "is not Shop" in said_of(planned, sent(CREATING, logs), b"else")
    assert "at nonce 8, not from" in said_of(planned, sent(CREATING, logs, nonce=8))
    assert "other init code" in said_of(planned, sent(CREATING._replace(data=b"evil"), logs))
    called = sent(CREATING._replace(to=SHOP), logs, nonce=8)
    assert f"it goes to {SHOP}, not to a new contract" in said_of(planned, called)
    by_factory = but(planned, to=FACTORY)
    assert "it goes to a new contract" in said_of(by_factory, sent(CREATING, logs, nonce=8))
    unsimulated = but(planned, events=None)
    assert said_of(unsimulated, sent(CREATING, logs)).endswith("whose events were not predicted")


def test_origin_that_failed_leads_the_reason_only_of_a_divergence():
    impostor = ContractOnChain(b"code", ORIGIN._replace(init_code=b"evil"))

    def reason(logs, found=impostor, **receipt):
        landed, known = sent(pay().step, logs, **receipt), {"known": {SHOP: KNOWN}}
        return judged(plan_of(pay()), landed, **known, contracts={SHOP: found}).finding.reason

    assert reason([paid(6)]).startswith(f"{SHOP} was not created by the init code of Shop")
    assert reason([paid(6)], FOUND).startswith("event 1 is not the predicted one")
    assert reason([], status=0) == "the transaction reverted and changed nothing"


def test_packaged_name_is_no_impostor_with_its_build_or_with_no_manifest():
    packaged = with_entry(build_hash=None)._replace(name="Sudoku")
    assert check_contract(packaged, FOUND)["code"].status == "passed"
    unlisted = packaged._replace(builds=[], entry=None)
    assert check_contract(unlisted, FOUND)["code"].status == "not checked"


def test_init_code_without_the_inert_constructor_has_to_be_exact():
    build = current_build("ShiftoraTiles")
    end = build.init_code.index(build.runtime_code) + len(build.runtime_code)
    assert not is_init_code_of(build, b"")
    assert not is_init_code_of(replace(build, init_code=b"init"), build.init_code[:end])


@pytest.mark.parametrize(
    ("planned", "listed", "status"),
    [
        (creation(), KNOWN, "passed"),
        (creation(), None, "failed"),
        (creation(), KNOWN._replace(name="Bank"), "failed"),
        (creation(), KNOWN._replace(entry=None), "failed"),
        (creation(), KNOWN._replace(runtime_hash=HASH), "failed"),
        (creation(), KNOWN._replace(builds=[]), "not checked"),
        (creation(), with_entry(build_hash=None)._replace(builds=[]), "passed"),
        (creation(), with_entry(encoded_arguments="0xbb"), "failed"),
        (creation(code_hash=HASH, unknown_bytes=1), KNOWN, "passed"),
        (creation(Step(ME, 0, b"")), KNOWN, "passed"),
        (creation(Step(ME, 0, b""), init_code_hash=hash_of(CREATING.data)), KNOWN, "passed"),
        (creation(Step(ME, 0, b""), init_code_hash=HASH), KNOWN, "failed"),
    ],
)
def test_new_contract_is_held_to_the_manifest(planned, listed, status):
    listing, plan = Listing(1, {SHOP: listed} if listed else {}), labelled(abi=[], planned=planned)
    assert check_listing(plan, listing, created=True).status == status
    assert check_listing(plan, listing, created=False).status == "passed"


PACKAGED = Step(None, 0, current_build("Sudoku").init_code)


@pytest.mark.parametrize(
    ("plan", "status"),
    [
        (labelled("Sudoku", [], creation(PACKAGED)), None),
        (labelled("Sudoku", [], creation(Step(FACTORY, 0, SALT + PACKAGED.data))), None),
        (labelled("Bank", [], creation(PACKAGED)), "not checked"),
        (labelled("Sudoku", [], creation()), "not checked"),
        (labelled("Sudoku", [ABI[1]], creation(PACKAGED)), "not checked"),
        (labelled("Sudoku", [], creation(PACKAGED._replace(to=ME))), "not checked"),
        (labelled("Sudoku", [], but(creation(PACKAGED), creates=[])), "not checked"),
        (labelled("Sudoku", []), "not checked"),
    ],
)
def test_with_no_manifest_the_package_vouches_only_for_a_plain_creation(plan, status):
    assert statuses(plan, sent(plan.steps[0].step)).get("deployment") == status


def test_only_a_strangers_unapproved_move_may_be_on_another_deployment():
    def status(planned):
        return check_listing(plan_of(pay(), planned), Listing(1, {SHOP: KNOWN})).status

    mine = pay(to=RELAYER, move=Move(game="any", before={}, after={}))
    theirs = but(mine, account=STRANGER)
    assert status(unapproved(theirs)) == "passed"
    assert status(theirs) == status(unapproved(mine)) == "failed"


def test_salted_creation_that_nobody_approved_may_be_inside_another_call():
    step = Step(FACTORY, 0, SALT + CREATING.data)
    planned = unapproved(creation(step))
    wrapped, logs = Step(RELAYER, 0, b"wrap" + step.data), [paid(1, emitter=RELAYER), paid(5)]
    elsewhere = ORIGIN._replace(transaction=replace(ORIGIN.transaction, hash="0x" + "9" * 64))
    for landed, origin, said in (
        (sent(wrapped, logs), ORIGIN, "matched"),
        (sent(step, logs), elsewhere, "matched"),
        (sent(wrapped, logs), None, "matched"),  # and its origin is not checked
        (sent(wrapped, logs), elsewhere, "diverged: Shop was created by another transaction"),
        (sent(wrapped, logs[:1]), ORIGIN, "diverged: event 1"),
        (sent(wrapped, logs, STRANGER), ORIGIN, "diverged: the transaction is not from"),
        (sent(wrapped._replace(value=1), logs), ORIGIN, "diverged: it carried other ether"),
        (sent(wrapped._replace(data=b""), logs), ORIGIN, "diverged: the transaction does not hold"),
    ):
        assert said_of(planned, landed, origin=origin).startswith(said)
    assert said_of(but(planned, events=logging(*logs)), sent(step, logs)).startswith("matched")
    assert said_of(creation(step), sent(wrapped, logs)).startswith("diverged")


UNSEEN, RECEIPT = ContractOnChain(b"code"), sent(CREATING, block=50).receipt


@pytest.mark.parametrize(
    ("entry", "found", "status"),
    [
        ({}, EntryFacts(FOUND, 60), "passed"),
        ({"block": 49}, EntryFacts(FOUND, 60), "failed"),
        ({"transaction_hash": "0x" + "9" * 64}, EntryFacts(FOUND, 60), "failed"),
        ({"transaction_hash": None}, EntryFacts(FOUND, 60), "passed"),
        ({"transaction_hash": None, "block": 51}, EntryFacts(FOUND, 60), "failed"),
        ({"transaction_hash": None}, EntryFacts(UNSEEN, 50), "not checked"),
        ({"deployer": ME}, EntryFacts(FOUND, 60), "passed"),
        ({"deployer": STRANGER}, EntryFacts(FOUND, 60), "failed"),
        ({"deployer": ME}, EntryFacts(UNSEEN, 60), "not checked"),
        ({"salt": HASH}, EntryFacts(FOUND, 60), "failed"),
        ({}, EntryFacts(UNSEEN, 50, RECEIPT, [HASH]), "not checked"),
        ({}, EntryFacts(UNSEEN, 49), "failed"),
        ({}, EntryFacts(UNSEEN, 60, None, []), "failed"),
        ({}, EntryFacts(UNSEEN._replace(origin=Origin(50)), 60), "not checked"),
        ({}, EntryFacts(UNSEEN._replace(origin=Origin(51)), 60), "failed"),
        ({}, EntryFacts(UNSEEN, 60, replace(RECEIPT, succeeded=False)), "failed"),
        ({}, EntryFacts(UNSEEN, 60, replace(RECEIPT, block=51)), "failed"),
        ({}, EntryFacts(UNSEEN, 60, replace(RECEIPT, contract_address=ME)), "failed"),
        ({}, EntryFacts(ContractOnChain(b""), 60), "not checked"),
    ],
)
def test_manifests_entry_is_held_to_its_creation(entry, found, status):
    assert judge_entry(with_entry(**entry), found)["canonical"].status == status


OTHER_HASH = "0x" + "9" * 64


@pytest.mark.parametrize(
    ("digest", "transactions", "status"),
    [
        (HASH, [HASH], "passed"),
        (HASH, [OTHER_HASH, HASH], "passed"),
        (HASH, [HASH] * 3, "failed"),
        (HASH, [OTHER_HASH], "failed"),
        (OTHER_HASH, [OTHER_HASH], "passed"),
    ],
)
def test_release_of_two_steps_lists_the_creation_of_its_contract(digest, transactions, status):
    log = ReleaseLog(preview_digest=digest, steps=2, transactions=transactions)
    manifest = Manifest(chain_id=1, contracts={"Shop": ENTRY}, preview_digest=HASH, releases=[log])
    assert check_release_logs(manifest).status == status


@pytest.mark.parametrize(("closed_by", "status"), [(OTHER_HASH, "passed"), (HASH, "failed")])
def test_release_is_closed_only_by_a_later_one(closed_by, status):
    first = ReleaseLog(preview_digest=HASH, steps=2, transactions=[HASH], closed_by=closed_by)
    later = ReleaseLog(preview_digest=OTHER_HASH, steps=1, transactions=[OTHER_HASH])
    manifest = Manifest(chain_id=1, contracts={}, releases=[first, later])
    assert check_release_logs(manifest).status == status


@pytest.mark.parametrize(("init_code", "status"), [(CREATING.data, "passed"), (b"evil", "failed")])
def test_origin_that_only_a_record_shows_is_held_to_the_build(init_code, status):
    origin = Origin(50, recorded=NewContract.of(SHOP, b"code", init_code))
    assert check_contract(KNOWN, ContractOnChain(b"code", origin))["origin"].status == status


def test_called_code_is_not_checked_again_after_the_runners_recheck():
    case = plan_of(pay(runtime_hash=CODE_HASH)), sent(pay().step, [paid(5)])
    gone = {"contracts": {SHOP: ContractOnChain(b"")}, "rechecked": True}
    assert statuses(*case, **gone).keys() == {"inclusion", "canonical"}


@pytest.mark.parametrize(
    ("builds", "rechecked", "preview_digest", "name"),
    [
        ([BUILD], False, None, "code"),
        ([], True, HASH, "code"),
        ([], True, None, "same_code"),
        ([], False, HASH, "same_code"),
    ],
)
def test_new_code_is_a_builds_only_if_one_is_known_or_its_preview_was_opened(
    builds, rechecked, preview_digest, name
):
    at = created_address(ME, 7)
    planned = creation(CREATING, at)
    plan, known = plan_of(planned, preview_digest=preview_digest), KNOWN._replace(builds=builds)
    landed = sent(CREATING, [planned.events[0].log])
    checks = statuses(plan, landed, known={at: known}, contracts={at: FOUND}, rechecked=rechecked)
    assert checks.keys() & {"code", "same_code"} == {name}


def booked(name):
    return {STRANGER: Label(name=name, from_book=True)}


@pytest.mark.parametrize(
    ("name", "kept", "status"),
    [
        ("Bank", booked("Bank"), "passed"),
        ("Bank", {}, "not checked"),
        ("Bank", booked("Mint"), "failed"),
        (None, booked("Mint"), "not checked"),
        ("Shop", {}, "failed"),
        ("Shop", booked("Shop"), "passed"),  # the manifest's Shop came later
    ],
)
def test_name_from_an_address_book_is_held_to_the_one_that_the_manifest_keeps(name, kept, status):
    label = {"name": name, "from_book": True} if name else {"abi": [ABI[1]]}
    listing = Listing(1, {SHOP: KNOWN}, kept)
    assert check_listing(with_a_strangers_log(**label), listing).status == status


def test_names_of_a_contract_whose_build_is_lost_are_unchecked_for_that_reason():
    listing = Listing(1, {SHOP: KNOWN._replace(builds=[])})
    assert "the build of Shop is unknown" in check_listing(labelled(), listing).reason
