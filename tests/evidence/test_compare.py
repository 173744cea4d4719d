"""The one comparison of what was observed with what was expected."""

import pytest

from shiftora.builds.abi import Abi, AbiEvent
from shiftora.evidence.compare import Difference, began_elsewhere, compare, differing_fields
from shiftora.evidence.directory import Directory
from shiftora.evidence.effects import (
    BlockTime,
    Effects,
    Emitted,
    Moving,
    NewContract,
    Payment,
    StorageWrite,
)
from shiftora.evidence.facts import Log
from shiftora.evidence.slots import Lookup, entry_at
from tests.support.judging import (
    DIRECTORY,
    HASH,
    ME,
    PAID,
    RELAYER,
    SHOP,
    STRANGER,
    but,
    logging,
    paid,
)

WHEN = BlockTime(timestamp=5_000, number=100)
REFUNDED = AbiEvent(PAID.entry | {"name": "Refunded"})
NEW = NewContract.of(SHOP, b"code", b"init")
OTHER = NewContract.of(STRANGER, b"other code", b"other init")


def differences(expected, observed, directory=DIRECTORY):
    return list(compare(Effects(**expected), Effects(**observed), WHEN, directory))


def of_events(expected, observed, directory=DIRECTORY):
    found = differences({"events": logging(*expected)}, {"events": logging(*observed)}, directory)
    assert {each.kind for each in found} <= {"events"}
    return [each.text for each in found]


def words(*numbers):
    return b"".join(number.to_bytes(32) for number in numbers)


def test_equal_effects_have_no_difference():
    effects = {"events": logging(paid(5), paid(6)), "creates": [NEW, OTHER], "returned": words(1)}
    assert differences(effects | {"traced": True}, effects | {"traced": True}) == []


def test_every_kind_that_differs_is_listed_under_its_field():
    expected = {"events": logging(paid(5)), "creates": [NEW], "returned": words(1)}
    observed = {"events": logging(paid(6)), "traced": True, "returned": words(2)}
    assert differences(expected, observed) == [
        Difference(
            "events", "event 1 is not the predicted one: Paid.amount: 5 predicted, 6 actual"
        ),
        Difference("creates", "Shop is not created"),
        Difference("returned", "it returns another value"),
    ]


@pytest.mark.parametrize("known", [{"events": logging(paid(5))}, {"returned": words(1)}])
def test_kind_that_either_side_lacks_is_not_compared(known):
    assert differences(known, {}) == differences({}, known) == []


def test_no_events_and_no_return_value_are_predictions_too():
    nothing, something = {"events": [], "returned": b""}, {"events": logging(paid(5))}
    something["returned"] = words(0)
    for sides in (nothing, something), (something, nothing):
        assert [each.kind for each in differences(*sides)] == ["events", "returned"]


@pytest.mark.parametrize(
    ("actual", "detail"),
    [
        (paid(6), "Paid.amount: 5 predicted, 6 actual"),
        (paid(6, 2), "Paid.id: 1 predicted, 2 actual; Paid.amount: 5 predicted, 6 actual"),
        (
            paid(5, emitter=STRANGER),
            "Paid(id=1, amount=5) from Shop predicted, "
            f"Paid(id=1, amount=5) from {STRANGER} actual",
        ),
        (
            Log(SHOP, *REFUNDED.log({"id": 1, "amount": 5})),
            "Paid(id=1, amount=5) from Shop predicted, Refunded(id=1, amount=5) from Shop actual",
        ),
        (paid(5)._replace(data=words(5, 0)), "its raw topics or data differ"),
    ],
)
def test_event_that_differs_is_told_as_closely_as_its_abi_allows(actual, detail):
    directory = Directory({SHOP: "Shop"}, lambda _: Abi([PAID.entry, REFUNDED.entry]))
    assert of_events([paid(5)], [actual], directory) == [
        f"event 1 is not the predicted one: {detail}"
    ]


def test_event_that_no_abi_declares_is_told_by_its_words():
    (text,) = of_events([paid(5)], [paid(6)], Directory())
    assert text.endswith(f'one: word0: "0x{5:064x}" predicted, "0x{6:064x}" actual')


def test_events_are_compared_in_order_and_to_the_end_of_the_longer_list():
    first, second, shown = paid(5), paid(6), "Paid(id=1, amount=6) from Shop"
    start = "event 2 is not the predicted one:"
    assert of_events([first, second], [first]) == [f"{start} {shown} predicted, nothing actual"]
    assert of_events([first], [first, second]) == [f"{start} nothing predicted, {shown} actual"]
    assert [text[:7] for text in of_events([first, second], [second, first])] == [
        "event 1",
        "event 2",
    ]


@pytest.mark.parametrize(
    ("moving", "actual", "same"),
    [
        (Moving(word=2, follows="timestamp", at=40), paid(5_010), True),
        (Moving(word=2, follows="timestamp", at=40), paid(50), False),
        (Moving(word=2, follows="number", at=40), paid(110), True),
        (Moving(word=2, follows="number", at=40), paid(5_010), False),
        (Moving(word=2, follows="number", at=151), paid(2**256 - 1), True),
        (Moving(word=1, follows="number", at=1), paid(50, 100), True),
        (Moving(word=2), paid(9), True),
        (Moving(word=2), paid(9, 2), False),
        (Moving(word=2), paid(9)._replace(data=b""), False),
        (Moving(word=1), paid(50, 2), True),
    ],
)
def test_word_of_an_event_moves_with_the_block_or_is_left_out(moving, actual, same):
    expected = {"events": [Emitted.of(paid(50), [moving])]}
    assert (differences(expected, {"events": logging(actual)}) == []) == same


def test_only_the_expected_side_says_what_moves():
    observed = {"events": [Emitted.of(paid(6), [Moving(word=2)])]}
    observed |= {"returned": words(6), "returned_moving": [Moving(word=0)]}
    assert len(differences({"events": logging(paid(5)), "returned": words(5)}, observed)) == 2


def test_missing_event_is_shown_as_it_would_be_in_this_block():
    expected = {"events": [Emitted.of(paid(50), [Moving(word=2, follows="number", at=40)])]}
    assert "amount=110" in differences(expected, {"events": []})[0].text


@pytest.mark.parametrize(
    ("moving", "actual", "same"),
    [
        ([], words(1, 50), True),
        ([], words(1, 51), False),
        ([], words(1), False),
        ([], words(1, 50) + b"\0", False),
        ([Moving(word=1, follows="timestamp", at=40)], words(1, 5_010), True),
        ([Moving(word=1, follows="timestamp", at=40)], words(1, 50), False),
        ([Moving(word=1)], words(1, 9), True),
        ([Moving(word=1)], words(2, 9), False),
        ([Moving(word=1)], words(1), False),
    ],
)
def test_return_value_is_compared_word_by_word(moving, actual, same):
    expected = {"returned": words(1, 50), "returned_moving": moving}
    assert (differences(expected, {"returned": actual}) == []) == same


_OTHER_INIT = "Shop is created by other init code, or with other arguments"
_OTHER_CODE = "the constructor of Shop sets other immutables"


@pytest.mark.parametrize(
    ("expected", "observed", "texts"),
    [
        ([NEW], [NEW], []),
        ([NEW, OTHER], [], ["Shop is not created", f"{STRANGER} is not created"]),
        ([NEW], [but(NEW, init_code_hash=HASH)], [_OTHER_INIT]),
        ([NEW], [but(NEW, init_code_hash=HASH, code_hash=HASH)], [_OTHER_INIT]),
        ([NEW], [but(NEW, init_code_hash=None)], [_OTHER_INIT]),
        ([but(NEW, init_code_hash=None)], [NEW], []),
        ([but(NEW, init_code_hash=None)], [but(NEW, code_hash=HASH)], [_OTHER_CODE]),
        ([NEW], [but(NEW, code_hash=HASH)], [_OTHER_CODE]),
        ([NEW], [but(NEW, unknown_bytes=32)], [_OTHER_CODE]),
    ],
)
@pytest.mark.parametrize("traced", [False, True])
def test_each_predicted_contract_has_to_be_created_as_it_was(expected, observed, texts, traced):
    found = differences(
        {"creates": expected, "traced": traced}, {"creates": observed, "traced": True}
    )
    assert found == [Difference("creates", text) for text in texts]


def test_surplus_contract_differs_only_from_a_prediction_that_was_traced():
    observed = {"creates": [OTHER, NEW], "traced": True}
    assert differences({"creates": [NEW]}, observed) == []
    assert differences({"creates": [NEW], "traced": True}, observed) == [
        ("creates", f"a contract is created at {STRANGER}, which was not predicted")
    ]


def test_creations_are_not_compared_where_none_could_be_seen():
    assert differences({"creates": [NEW], "traced": True}, {}) == []


def test_only_fields_that_both_sides_have_can_differ():
    found = differing_fields({"a": 1, "b": 2, "c": 3}, {"b": 2, "c": 4, "d": 5})
    assert list(found) == ["c: 3 predicted, 4 actual"]


def test_steps_of_one_transaction_are_predicted_only_as_far_as_each_is():
    first = Effects(events=logging(paid(5)), creates=[NEW], traced=True, returned=words(1))
    second = Effects(events=logging(paid(6)), creates=[OTHER], traced=True)
    whole = Effects(events=logging(paid(5), paid(6)), creates=[NEW, OTHER], traced=True)
    assert Effects.together([first, second]) == whole
    assert Effects.together([first, Effects()]) == Effects(creates=[NEW])


def test_word_that_is_not_there_cannot_move():
    for make in (
        lambda: Emitted.of(paid(5), [Moving(word=3)]),
        lambda: Effects(returned=bytes(63), returned_moving=[Moving(word=1)]),
    ):
        with pytest.raises(ValueError, match="only a word that is there can move"):
            make()


def traced(*storage, payments=(), **more):
    return {"traced": True, "storage": list(storage), "payments": list(payments), **more}


def pays(payer, payee, wei, **marks):
    return Payment(payer=payer, payee=payee, wei=wei * 10**18, **marks)


def sets(before, after, slot=1, address=SHOP, **marks):
    return StorageWrite(address=address, slot=slot, before=before, after=after, **marks)


def adds(before, after):
    return sets(before, after, by_amount=True)


def entry(key, after=1, before=0, map_=2, moves=False, shown=True, **more):
    """A write to a map's entry. Only a prediction shows its path."""
    path = [Lookup(slot=map_, key=words(key), key_first=False, moves=moves)]
    return sets(before, after, entry_at(path), path=path * shown, key_moves=moves, **more)


def seen_entry(key, after=1, **more):
    return entry(key, after, shown=False, **more)


def texts(expected, observed):
    return [each.text for each in differences(expected, observed)]


def test_storage_and_ether_that_either_side_lacks_are_not_compared():
    known = traced(sets(0, 1), payments=[pays(SHOP, ME, 1)])
    assert differences(known, {}) == differences({}, known) == differences(known, known) == []
    for sides in (known, traced()), (traced(), known):
        assert [each.kind for each in differences(*sides)] == ["payments", "payments", "storage"]


def test_whoever_gains_more_ether_than_predicted_is_named_first():
    expected, observed = ([pays(SHOP, payee, wei)] for payee, wei in ((ME, 1), (STRANGER, 5)))
    assert texts(traced(payments=expected), traced(payments=observed)) == [
        f"the ether of {STRANGER} is not as predicted: no change predicted, +5 ETH actual",
        f"the ether of {ME} is not as predicted: +1 ETH predicted, no change actual",
        "the ether of Shop is not as predicted: -1 ETH predicted, -5 ETH actual",
    ]


@pytest.mark.parametrize(
    ("approximate", "observed", "same"),
    [
        (False, [pays(SHOP, ME, 2), pays(SHOP, ME, 3)], True),
        (False, [pays(SHOP, RELAYER, 5), pays(RELAYER, ME, 5)], True),
        (False, [pays(SHOP, ME, 4)], False),
        (False, [pays(ME, SHOP, 5)], False),
        (False, [pays(SHOP, ME, 4, approximate=True)], False),
        (True, [pays(SHOP, ME, 4)], True),
        (True, [pays(SHOP, STRANGER, 5)], False),
        (True, [pays(RELAYER, ME, 5)], False),
        (True, [pays(SHOP, ME, 4), pays(ME, SHOP, 1)], False),
    ],
)
def test_ether_is_compared_by_each_accounts_change(approximate, observed, same):
    expected = traced(payments=[pays(SHOP, ME, 5, approximate=approximate)])
    assert (differences(expected, traced(payments=observed)) == []) == same


@pytest.mark.parametrize(
    ("expected", "observed", "outcome"),
    [
        ([sets(1, 6)], [sets(1, 6)], "same"),
        ([sets(1, 6)], [sets(6, 6)], "same"),
        ([sets(1, 6)], [sets(2, 7)], "differs"),
        ([sets(1, 6)], [adds(2, 7)], "differs"),
        ([sets(1, 6)], [], "differs"),
        ([sets(1, 6)], [sets(1, 6, slot=2)], "differs"),
        ([sets(1, 6)], [sets(1, 6, address=STRANGER)], "differs"),
        ([sets(1, 6)], [sets(1, 6), sets(3, 3, slot=2)], "same"),
        ([sets(1, 6)], [sets(1, 6), sets(3, 0, slot=2)], "differs"),
        ([adds(1, 6)], [sets(2, 6)], "same"),
        ([adds(1, 6)], [sets(900, 905)], "elsewhere"),
        ([adds(1, 6)], [sets(900, 895)], "differs"),
        ([adds(1, 6)], [sets(900, 907)], "differs"),
        ([adds(1, 6)], [], "differs"),
        ([adds(6, 1)], [sets(2, 2**256 - 3)], "elsewhere"),
        ([adds(1, 6), adds(1, 6)], [sets(1, 11)], "elsewhere"),
        ([adds(1, 6), adds(6, 8)], [sets(900, 902)], "differs"),
        ([sets(1, 6), adds(6, 8)], [sets(900, 907)], "differs"),
        ([sets(1, 6), sets(6, 8)], [sets(1, 8)], "same"),
        ([sets(1, 6), sets(6, 8)], [sets(1, 6)], "differs"),
        ([sets(0, 50, follows="timestamp", at=40)], [sets(0, 5_010)], "same"),
        ([sets(0, 50, follows="number", at=40)], [sets(0, 110)], "same"),
        ([sets(0, 50, follows="number", at=40)], [sets(0, 50)], "differs"),
        ([sets(1, 6, approximate=True)], [sets(1, 9)], "same"),
        ([sets(1, 6, approximate=True), adds(6, 7)], [sets(1, 9)], "same"),
        ([sets(1, 6, approximate=True)], [], "differs"),
        ([sets(1, 6)], [sets(1, 9, approximate=True)], "differs"),
    ],
)
def test_slot_ends_as_predicted_or_moves_by_the_amount(expected, observed, outcome):
    sides = traced(*expected), traced(*observed)
    assert bool(differences(*sides)) == (outcome == "differs")
    if outcome != "differs":
        elsewhere = began_elsewhere(*(Effects(**side) for side in sides), WHEN)
        assert elsewhere == expected[-1:] * (outcome == "elsewhere")


def test_write_that_nobody_predicted_did_not_begin_elsewhere():
    assert began_elsewhere(Effects(**traced()), Effects(**traced(sets(0, 1))), WHEN) == []


NOW = WHEN.timestamp


@pytest.mark.parametrize(
    ("observed", "same"),
    [
        ([seen_entry(40)], True),
        ([seen_entry(NOW)], True),
        ([seen_entry(40, 0), seen_entry(NOW)], True),
        ([seen_entry(40), seen_entry(NOW)], False),
        ([seen_entry(NOW), seen_entry(WHEN.number)], False),
        ([seen_entry(NOW, 2)], False),
        ([seen_entry(NOW, map_=3)], False),
        ([seen_entry(NOW, address=STRANGER)], False),
        ([seen_entry(777)], False),
        ([], False),
    ],
)
def test_key_that_moves_is_one_other_entry_of_the_same_map(observed, same):
    assert (differences(traced(entry(40, moves=True)), traced(*observed)) == []) == same


def test_key_that_does_not_move_is_held_to_its_entry():
    assert len(differences(traced(entry(40)), traced(seen_entry(NOW)))) == 2


def test_one_write_does_not_answer_for_two_predictions():
    expected = traced(entry(40, moves=True), entry(41, moves=True))
    assert len(differences(expected, traced(seen_entry(NOW)))) == 1
    assert differences(traced(entry(40, moves=True), entry(NOW)), traced(seen_entry(NOW))) != []


def test_slot_that_differs_is_told_with_both_changes():
    expected = traced(sets(0, 50, follows="number", at=40), sets(1, 6, slot=2), entry(7))
    observed = traced(sets(3, 4), seen_entry(7), seen_entry(7, map_=3))
    assert texts(expected, observed) == [
        "Shop slot 1 is not as predicted: 0 -> 110 predicted, 3 -> 4 actual",
        "Shop slot 2 is not as predicted: 1 -> 6 predicted, no write actual",
        "Shop slot 3[7] is written, 0 -> 1, which was not predicted",
    ]


@pytest.mark.parametrize(
    ("observed", "same"),
    [
        (traced(implementations={SHOP: [ME, RELAYER]}), True),
        (traced(implementations={SHOP: [RELAYER]}), False),
        (traced(implementations={SHOP: [ME]}), True),
        (traced(), False),
        ({}, True),
    ],
)
def test_proxy_has_to_run_the_predicted_code(observed, same):
    assert (differences(traced(implementations={SHOP: [ME]}), observed) == []) == same
