"""Storage reads as source under each compiler's layout, and as slots under a damaged one."""

import json
import random

import pytest
from eth_utils import keccak

from shiftora.builds.build import Build
from shiftora.builds.layout import layout_of
from shiftora.evidence.effects import StorageWrite
from shiftora.evidence.slots import ERC_1967, Lookup, entry_at
from shiftora.evidence.variables import Variables
from tests.support.forging import changed, leaves
from tests.support.programs import ROOT

HERE, HOLDER = "0x" + "11" * 20, "0x" + "22" * 20
PACKED = json.loads((ROOT / "tests/fixtures/solidity_layout/Packed.json").read_text())

OLD_SOURCE = """
from vyper.interfaces import ERC20
N: constant(uint256) = 2 ** 5 + 1
struct T:
    who: String[N]
    coin: ERC20
enum R:
    A
    B
m: HashMap[address, T]
r: R[2]
e: HashMap[ERC20, uint256]
"""
PRINTED = {
    "0.3.7": ("T", "R", "ERC20"),
    "0.3.10": ("T declaration object", "enum R('A','B')", "ERC20"),
    "0.4.0": ("T", "flag R('A','B')", "interface lib/vyper/builtins/interfaces/IERC20.vyi"),
    "0.4.3": ("T", "R", "/my lib/python3.11/vyper/builtins/interfaces/IERC20.vyi"),
}
"""How each version prints a struct, a flag and an interface."""


def vyper_layout(version="0.3.7"):
    struct, flag, interface = PRINTED[version]
    return {
        "storage_layout": {
            "nonreentrant.x": {"type": "nonreentrant lock", "slot": 0},
            "m": {"type": f"HashMap[address, {struct}]", "slot": 1},
            "r": {"type": f"{flag}[2]", "slot": 2},
            "e": {"type": f"HashMap[{interface}, uint256]", "slot": 4},
        },
        "transient_storage_layout": {"busy": {"type": "bool", "slot": 5, "n_slots": 1}},
    }


def variables(layout, source=OLD_SOURCE):
    given = {
        "sources": {"C.vy": {"content": source}},
        "settings": {"outputSelection": {"C.vy": []}},
    }
    return Variables("C", layout_of(Build("C", "", {}, [], b"", b"", given, layout=layout)), {})


def write(slot, after=1, before=0, path=()):
    return StorageWrite(address=HERE, slot=slot, before=before, after=after, path=[*path])


def entry(slot, offset=0, after=1):
    path = [Lookup(slot=slot, key=bytes.fromhex(HOLDER[2:]).rjust(32, b"\0"), key_first=False)]
    return write(entry_at(path) + offset, after, path=path)


def read(known, *writes):
    return {each.variable or each.name: each.after_text for each in known.assignments(writes)}


@pytest.mark.parametrize("version", PRINTED)
def test_each_vyper_gives_the_same_names(version):
    writes = entry(1, 3, int(HOLDER, 16)), write(3, 3), entry(4), write(5)
    assert read(variables(vyper_layout(version)), *writes) == {
        f"m[{HOLDER}].coin": HOLDER,
        "r[1]": "A | B",
        f"e[{HOLDER}]": "1",
        "C slot 5": "1",
    }


@pytest.mark.parametrize(
    "source", ["", OLD_SOURCE.replace("2 ** 5", "N"), OLD_SOURCE.replace("2 ** 5", "9 ** 9 ** 99")]
)
def test_a_struct_that_the_source_does_not_settle_shows_as_slots(source):
    assert list(read(variables(vyper_layout(), source), entry(1, 3))) == [f"C slot 1[{HOLDER}]+3"]


def test_a_size_that_the_compiler_contradicts_or_an_overlap_gives_no_name():
    wrong_size, overlap = vyper_layout(), vyper_layout()
    wrong_size["storage_layout"]["r"]["n_slots"] = 1
    overlap["storage_layout"]["e"]["slot"] = 3
    for layout in (wrong_size, overlap):
        assert list(read(variables(layout), write(3))) == ["C slot 3"]


def test_a_path_that_hashes_rightly_but_is_not_the_maps_gives_no_name():
    (lookup,) = entry(4).path
    turned = Lookup(slot=int.from_bytes(lookup.key), key=(4).to_bytes(32), key_first=True)
    as_solidity = lookup.model_copy(update={"key_first": True})
    no_address = lookup.model_copy(update={"key": b"\xff" * 32})
    for path in ([turned], [as_solidity], [no_address]):
        (found,) = variables(vyper_layout()).assignments([write(entry_at(path), path=path)])
        assert found.variable is None


def test_bits_that_no_variable_holds_are_not_hidden_behind_a_name():
    assert list(read(variables(PACKED["storageLayout"]), write(0, 1 + 2**255))) == ["C slot 0"]


def test_only_an_integer_or_an_unknown_word_holds_an_amount():
    vyper, solidity = variables(vyper_layout()), variables(PACKED["storageLayout"])
    lock, string_length, address, flag = write(0), entry(1), entry(1, 3), write(2)
    assert not any(map(vyper.holds_an_amount, (lock, string_length, address, flag)))
    assert all(map(vyper.holds_an_amount, (entry(4), write(99))))
    assert [slot for slot in range(6) if solidity.holds_an_amount(write(slot, 2))] == [1]
    assert not any(vyper.holds_an_amount(write(slot)) for slot in ERC_1967)


def test_with_no_layout_a_key_is_found_and_a_proxys_slots_have_names():
    unknown, key = variables(None), bytes.fromhex(HOLDER[2:]).rjust(32, b"\0")
    admin = int.from_bytes(keccak(b"eip1967.proxy.admin")) - 1
    writes = unknown.with_paths([write(entry(3).slot, 7), write(admin, int(HOLDER, 16))], [key])
    assert read(unknown, *writes) == {"eip1967.proxy.admin": HOLDER, f"C slot 3[{HOLDER}]": "7"}


@pytest.mark.parametrize("layout", [vyper_layout(), PACKED["storageLayout"]])
def test_no_damage_to_a_layout_raises_or_loses_a_write(layout):
    chance = random.Random(5)
    damage = [None, -1, 0, 2**300, "", "x[", "-7", "9" * 80, "t_bool", [], {}, 1.5, "a[" * 400]
    for path in leaves(layout):
        for value in chance.sample(damage, 3):
            known = variables(changed(layout, path, value))
            writes = [*known.with_paths([write(0), write(3), write(5, 2)], []), entry(1, 3)]
            shown = {each.slot for it in known.assignments(writes) for each in it.writes}
            assert shown == {each.slot for each in writes}, (path, value)
            assert all(known.name(each) and known.change(each) for each in writes)
