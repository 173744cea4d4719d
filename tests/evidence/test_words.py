"""Others' contracts in words: the standards, roles, structs, amounts, and what is still unknown."""

import json

import pytest
from eth_abi import encode
from eth_utils import keccak, to_checksum_address

from shiftora.builds.abi import Abi, AbiFunction, require_well_formed
from shiftora.builds.build import Build
from shiftora.builds.standards import standard_abi
from shiftora.errors import BadInput
from shiftora.evidence.directory import Directory
from shiftora.evidence.effects import BlockTime, Emitted
from shiftora.evidence.facts import Log, account_topic
from shiftora.evidence.labels import Label
from shiftora.evidence.plan import PlannedStep, Step
from shiftora.evidence.tokens import Token
from shiftora.rpc.traces import Frame
from shiftora.workflows.predict.simulators.scenario import Run
from shiftora.workflows.store.address_book import read_book
from shiftora.workflows.store.contracts import directory_from
from tests.support.protocol import calldata

COIN, PAYEE, OWN = (to_checksum_address(f"0x{digit * 40}") for digit in "abc")
TRANSFER = keccak(text="Transfer(address,address,uint256)")
PARTIES = TRANSFER, account_topic(OWN), account_topic(PAYEE)
PAY = {"type": "function", "name": "pay", "inputs": [{"name": "amount", "type": "uint256"}]}


def said(signature, *args, directory=None):
    return (directory or Directory()).describe(Step(COIN, 0, calldata(signature, *args)))


def test_the_table_has_the_selectors_and_topics_that_the_standards_publish():
    abi = standard_abi()
    require_well_formed([each.entry for each in (*abi.functions, *abi.events)])
    hashes = {each.hash[:4].hex() for each in (*abi.functions, *abi.events)}
    published = """a9059cbb 23b872dd 095ea7b3 ddf252ad 8c5be1e5 42842e0e b88d4fde a22cb465 17307eab
        6e553f65 94bf804d b460af94 ba087652 dcbc1c05 fbde797d f2fde38b 79ba5097 8be0079c 2f2ff15d
        d547741f 2f878811 f6391f5c 3659cfe6 4f1ef286 9623609d bc7cd75a 7e644d79 0d582f13 f8dc5dd9
        e318b52b 694e80c3 610b5925 6a761202 8d80ff0a 9465fa0c 442e715f 141df868 1688f0b9"""
    assert set(published.split()) - hashes == set()


@pytest.mark.parametrize(
    ("symbol", "units", "amount"),
    [
        ("USDC", 250_000 * 10**6, "250,000 USDC"),
        ("USDC", 1_500_001, "1.500001 USDC"),
        ("USDC", 2**256 - 1, "unlimited"),
        ("ETH", 10**7, '10 of a token that calls itself "ETH"'),
        ("vault", 0, '0 of a token that calls itself "vault"'),
        ("X)\n2. call", 1, '0.000001 of a token that calls itself "X)\\n2. call"'),
    ],
)
def test_an_amount_is_also_shown_in_its_tokens_units(symbol, units, amount):
    directory = Directory({OWN: "Vault"}, tokens={COIN: Token(symbol=symbol, decimals=6)})
    text = said("transfer(address,uint256)", PAYEE, units, directory=directory)
    assert text == f'call {COIN}.transfer(to="{PAYEE}", value={units} ({amount}))'
    event = directory.event(Log(COIN, PARTIES, units.to_bytes(32)))
    assert event.fields == {"from": OWN, "to": PAYEE, "value": units}
    assert f"value={units} ({amount})" in str(event)


def test_an_nfts_id_is_not_shown_as_an_amount():
    log = Log(COIN, (*PARTIES, (7).to_bytes(32)), b"")
    data = calldata("transferFrom(address,address,uint256)", OWN, PAYEE, 7)
    title = Directory().title(PlannedStep(to=COIN, data=data, events=[Emitted.of(log)]))
    assert (title.endswith("tokenId=7)"), Directory().event(log).fields["tokenId"]) == (True, 7)


def test_what_a_standard_would_read_only_in_part_is_shown_whole():
    data = calldata("transfer(address,uint256)", PAYEE, 5) + b"\x01" * 33
    words = f"0xa9059cbb 0x{PAYEE[2:].lower():0>64} 0x{5:064x} 0x{'01' * 32} 0x01"
    assert Directory().describe(Step(COIN, 0, data)).endswith(f"an unknown function: {words}")
    assert Directory().event(Log(COIN, PARTIES, bytes(64))).name is None


def test_a_name_with_a_standards_selector_does_not_displace_it():
    twin = AbiFunction.from_signature("gasprice_bit_ether(int128)")
    data = calldata("transferFrom(address,address,uint256)", "0x" + "00" * 19 + "01", PAYEE, 5)
    assert twin.arguments(data) == (1,)
    entry = twin.entry | {"inputs": [{"name": "price", "type": "int128"}]}
    directory = Directory().with_labels({COIN: Label(abi=[entry])})
    assert directory.function(Step(COIN, 0, data)).name == "transferFrom"


def test_a_build_that_lacks_a_standards_function_is_not_said_to_have_it():
    directory = Directory(abi_at={COIN: Abi([PAY])}.get)
    assert "unknown function" in said("approve(address,uint256)", PAYEE, 5, directory=directory)


@pytest.mark.parametrize(
    ("role", "name"),
    [
        (bytes(32), "DEFAULT_ADMIN_ROLE "),
        (keccak(text="MINTER_ROLE"), "MINTER_ROLE "),
        (keccak(text="vault.keeper"), "KEEPER "),
        (keccak(text="SWEEPER"), "SWEEPER "),
        (keccak(text="nobody wrote this"), ""),
    ],
)
def test_a_role_shows_its_name(role, name):
    source = 'KEEPER: constant(bytes32) = keccak256("vault.keeper")\nx = keccak256("SWEEPER")'
    given = {"sources": {"V.vy": {"content": source}}, "settings": {"outputSelection": ["V.vy"]}}
    layout = {"storage_layout": {"cap": {"type": "uint256", "slot": 0, "n_slots": 1}}}
    build = Build("Vault", "", {}, [], b"", b"", given, layout=layout)
    directory = directory_from({OWN: "Vault"}, {OWN: build}.get)
    shown = f"{name}(0x{role.hex()})" if name else f'"0x{role.hex()}"'
    assert f"(role={shown}, " in said(
        "grantRole(bytes32,address)", role, PAYEE, directory=directory
    )
    assert "ADMIN" not in said("approveHash(bytes32)", bytes(32), directory=directory)


def test_a_struct_shows_its_field_names_as_text_and_stays_a_list_in_json():
    parts = [{"name": "cap", "type": "uint256"}, {"name": "open) to=x", "type": "bool"}]
    entry = PAY | {"inputs": [{"name": "terms", "type": "tuple[]", "components": parts}]}
    function = AbiFunction(entry)
    step = Step(COIN, 0, function.calldata([[(5, True)]]))
    text = Directory().with_labels({COIN: Label(abi=[entry])}).describe(step)
    assert text.endswith('.pay(terms=[(cap=5, "open) to=x"=true)])')
    assert json.dumps(function.shown(function.arguments(step.data))) == '{"terms": [[5, true]]}'


def test_each_step_is_read_with_the_implementation_that_ran_in_it():
    renamed = PAY | {"inputs": [{"name": "fee", "type": "uint256"}]}
    directory = Directory(abi_at={OWN: Abi([PAY]), PAYEE: Abi([renamed])}.get)
    steps = [
        PlannedStep(to=COIN, data=calldata("pay(uint256)", 1), implementations={COIN: [at]})
        for at in (OWN, PAYEE)
    ]
    titles = map(directory.during(*steps).title, steps)
    assert [title.partition(".")[2] for title in titles] == ["pay(amount=1)", "pay(fee=1)"]


def test_a_standard_call_that_does_nothing_is_pointed_out():
    data, nothing = calldata("transfer(address,uint256)", PAYEE, 5), {"storage": [], "payments": []}
    planned = PlannedStep(to=COIN, data=data, traced=True, events=[], returned=b"", **nothing)
    assert "changes nothing" in Directory().warnings(planned)[0]
    zero = planned.model_copy(update={"returned": encode(["bool"], [False])})
    assert "returns false" in Directory().warnings(zero)[0]


def book(folder, fields, encoding="utf-8"):
    (folder / "book.json").write_text(json.dumps(fields), encoding)
    return read_book(folder / "book.json")


@pytest.mark.parametrize(
    "abi",
    [
        [{"type": "constructor", "inputs": []}, PAY, {"type": "receive"}, PAY | {"type": "error"}],
        [{"name": "pay", "inputs": PAY["inputs"]}],
        json.dumps([PAY]),
        "abis/plain.json",
        "abis\\artifact.json",
    ],
)
def test_an_address_book_is_read_as_people_write_it(tmp_path, abi):
    (tmp_path / "abis").mkdir()
    (tmp_path / "abis/plain.json").write_text(json.dumps([PAY]), "utf-8-sig")
    (tmp_path / "abis/artifact.json").write_text(json.dumps({"abi": [PAY], "bytecode": "0x"}))
    fields = {"$schema": "x", "USD Coin": {"address": f" {COIN.lower()}", "abi": abi, "note": 1}}
    assert book(tmp_path, fields | {"Payroll": PAYEE, "Wages": PAYEE}, "utf-16") == {
        COIN: Label(name="USD Coin", abi=[PAY], from_book=True),
        PAYEE: Label(name="Payroll", from_book=True),
    }


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"A": {"abi": []}}, "it has no address"),
        ({"A": COIN[:-1]}, "40 hex digits"),
        ({"A": COIN[:2] + COIN[2].swapcase() + COIN[3:]}, "checksum"),
        ({"A": {"address": COIN, "abi": "gone.json"}}, "cannot read .*gone.json"),
        ({"A": {"address": COIN, "abi": "a\0b"}}, "neither a JSON ABI"),
        ({"A": {"address": COIN, "abi": ["function pay()"]}}, "neither a JSON ABI"),
        ({"A": {"address": COIN, "abi": [PAY | {"inputs": [{"type": "x"}]}]}}, "not describe"),
        ({"A\n2. call B": COIN}, "a name is"),
        ({f"A ({PAYEE})": COIN}, "a name is"),
        ({PAYEE: COIN}, "look like an address"),
        ({"V\u0430ult": COIN}, "ASCII"),
        ({"ETH": COIN}, "a word that Shiftora uses"),
        ({"Vault": COIN, "vault_": PAYEE}, "could pass for Vault"),
    ],
)
def test_a_bad_address_book_is_refused_with_its_cause(tmp_path, fields, cause):
    with pytest.raises(BadInput, match=f"book.json: .*{cause}"):
        book(tmp_path, fields)


@pytest.mark.parametrize(
    ("kind", "given", "passed_on", "found"),
    [
        ("CALL", b"start", b"start", {COIN: [OWN]}),
        ("CREATE", b"code and start", b"start", {COIN: [OWN]}),
        ("CALL", b"start", b"a library's own data", {}),
    ],
)
def test_a_proxy_is_a_contract_that_delegates_what_it_was_given(kind, given, passed_on, found):
    frames = [
        Frame(kind, PAYEE, COIN, 0, given, b"", 0),
        Frame("STATICCALL", COIN, PAYEE, 0, b"a beacon", b"", 1),
        Frame("DELEGATECALL", COIN, OWN, 0, passed_on, b"", 1),
    ]
    assert Run(BlockTime(0, 0), [], b"", 0, frames=frames).implementations == found
