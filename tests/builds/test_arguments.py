"""Arguments are read as cast reads them."""

import subprocess

import pytest

from shiftora.builds.abi import AbiFunction
from shiftora.builds.arguments import parse_arguments
from shiftora.builds.values import call_text
from shiftora.errors import BadInput
from tests.support.programs import foundry

ADDRESS = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266"


def calldata(type_, *texts):
    function = AbiFunction.from_signature(f"f({type_})")
    function = AbiFunction(
        function.entry | {"inputs": [function.entry["inputs"][0] | {"name": "x"}]}
    )
    return function.calldata(parse_arguments(function, texts, quoted=True))


@pytest.mark.parametrize(
    ("type_", "text"),
    [
        *(("uint256", text) for text in ("010", "0x10", "0b11", "1e18", "1.5gwei", "1 ether")),
        ("uint256", str(2**256 - 1)),
        ("int8", "-128"),
        ("bool", "false"),
        *(("address", text) for text in (ADDRESS, ADDRESS.lower(), ADDRESS[2:])),
        *(("bytes", text) for text in ("0x", "0xAb", "12")),
        ("bytes2", "0x1234"),
        *(("string", text) for text in ("a, [b]", '"a"', "naïve", "")),
        *(("uint8[]", text) for text in ("[]", "[1,2,]", "[ 1 , 2 ]")),
        ("uint8[2][]", "[[1,2],[3,4]]"),
        ("string[]", '[a b,"c,d",\'e"\']'),
        ("(int8,bool,string[])[]", "[(-1,true,[x]),(2,false,[])]"),
    ],
)
def test_calldata_is_casts(type_, text):
    command = [foundry("cast"), "calldata", f"f({type_})", text]
    assert "0x" + calldata(type_, text).hex() == subprocess.check_output(command, text=True).strip()


@pytest.mark.parametrize(
    ("type_", "text", "named"),
    [
        *(("uint8", text, "a whole number") for text in ("256", "-1", "1.5", "1,0", "", "1e99999")),
        ("bool", "1", "true or false"),
        ("address", "0x" + "ab" * 32, "40 hex digits"),
        ("address", ADDRESS.replace("F", "f", 1), "checksum"),
        ("bytes4", "0x12", "two hex digits a byte"),
        ("string", "\udcff", "not valid Unicode"),
        ("uint8[2]", "[1]", "2 items, not 1"),
        ("uint8[]", "1", "it takes a list"),
        ("uint8[]", "[1", "lacks a closing ]"),
        *(("uint8[]", text, "out of place") for text in ("[1,,2]", "[1)", "[1]]", "[" * 9999)),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_bad_argument_is_named_and_not_repeated(type_, text, named):
    with pytest.raises(BadInput, match=named) as refused:
        calldata(type_, text)
    assert str(refused.value).startswith(f"f's argument x ({type_}): ")
    assert "abab" not in str(refused.value)


def test_wrong_count_names_the_parameters():
    with pytest.raises(BadInput, match=r"f\(uint8 x\) takes 1 argument, not 2"):
        calldata("uint8", "1", "2")


DECIMAL = {"name": "rate", "type": "int168", "internalType": "decimal"}
ENTRY = {
    "type": "tuple",
    "components": [DECIMAL, {"name": "to", "type": "address"}, {"name": "memo", "type": "string"}],
}
ENTRIES = ENTRY | {"type": "tuple[]"}


def round_trip(parameter, value):
    function = AbiFunction({"name": "f", "inputs": [parameter | {"name": "x"}]})
    arguments = parse_arguments(function, [value], quoted=True, addresses={"Vault": ADDRESS})
    shown = function.shown(function.arguments(function.calldata(arguments)))
    return call_text("f", shown, {ADDRESS: "Vault"})[4:-1]


@pytest.mark.parametrize(
    ("parameter", "typed", "shown"),
    [
        *((DECIMAL, typed, "2.0") for typed in ("2", "2.0", "2.000000000000", 2, "0.2e+1")),
        *((DECIMAL, typed, typed) for typed in ("1.5", "-0.0000000001", "0.0", "9" * 40 + ".9")),
        (DECIMAL | {"type": "int168[2]"}, "[1.5,-2]", "[1.5, -2.0]"),
        ({"type": "int168"}, "2", "2"),
        *(({"type": "uint256"}, typed, "1000") for typed in ("1e+3", "1E+03", "1e-6gwei")),
        ({"type": "string"}, '"a" or "b"', r'"\"a\" or \"b\""'),
        ({"type": "string"}, ADDRESS, f'"{ADDRESS}"'),
        ({"type": "string"}, "Vault", '"Vault"'),
        ({"type": "address[]"}, "[Vault]", f"[Vault ({ADDRESS})]"),
        (
            ENTRY,
            '{"memo": "\'a\'", "rate": 0.1, "to": "Vault"}',
            f"(rate=0.1, to=Vault ({ADDRESS}), memo=\"'a'\")",
        ),
        (
            ENTRIES,
            '[{"rate": 1, "to": "Vault", "memo": ""}]',
            f'[(rate=1.0, to=Vault ({ADDRESS}), memo="")]',
        ),
    ],
)
def test_value_is_shown_as_it_was_meant(parameter, typed, shown):
    assert round_trip(parameter, typed) == shown


@pytest.mark.parametrize(
    ("parameter", "typed", "named"),
    [
        (DECIMAL, "0.00000000001", r"x \(decimal\): it has more than 10 decimal places"),
        *((DECIMAL, typed, "a decimal in its range") for typed in ("1e41", "1,5", "1ether", True)),
        ({"type": "uint256"}, "1e-1", "a whole number"),
        ({"type": "address"}, "Vaults", "or a contract's name"),
        (ENTRY, '{"rate": 1, "to": "Vault"}', "its fields are rate, to, memo"),
        (ENTRY, '{"rate": 1, "rate": 2}', "given twice"),
        (ENTRY, "{rate: 1}", "not JSON"),
    ],
)
def test_value_that_cannot_be_stored_as_typed_is_refused(parameter, typed, named):
    with pytest.raises(BadInput, match=named):
        round_trip(parameter, typed)


@pytest.mark.parametrize(
    ("text", "signature", "outputs"),
    [
        ("f()", "f()", 0),
        ("f(uint, (bool,address)[2][])", "f(uint256,(bool,address)[2][])", 0),
        ("f((bool,int))((bool,int),string)", "f((bool,int256))", 2),
        ("f(address) returns (bool)", "f(address)", 1),
    ],
)
def test_signature_is_read_as_cast_reads_it(text, signature, outputs):
    function = AbiFunction.from_signature(text)
    assert (function.signature, len(function.entry["outputs"])) == (signature, outputs)
    assert not function.names_anything


@pytest.mark.parametrize("text", ["f", "f(uint7)", "f(float)", "f(uint", "f(bool)[]", "f(" * 140])
def test_text_that_is_no_signature_gives_no_function(text):
    assert AbiFunction.from_signature(text) is None
