"""Arguments are read as cast reads them."""

import subprocess

import pytest

from shiftora.builds.abi import AbiFunction
from shiftora.builds.arguments import parse_arguments
from shiftora.errors import BadInput
from tests.support.programs import foundry

ADDRESS = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266"


def calldata(type_, *texts):
    function = AbiFunction({"name": "f", "inputs": [{"name": "x", "type": type_}]})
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
