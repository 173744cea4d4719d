"""Artifacts that are damaged, stale or false, and code that matches nothing."""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from shiftora.builds import bytecode
from shiftora.builds.build import Build
from shiftora.builds.catalog import Catalog, named_build
from shiftora.builds.compiler import NoCompiler, compile_file
from shiftora.builds.project import Project
from shiftora.builds.source_map import revert_site
from shiftora.errors import BadInput
from shiftora.workflows.store.builds import build_hash_of
from shiftora.workflows.store.explorers import doubt_about_input
from tests.support.forge import run_forge
from tests.support.programs import ROOT
from tests.support.toolchains import install_old_vyper

TEAMS = ROOT / "tests/fixtures/teams"
STAMP = Path("out/Stamp.sol/Stamp.json")
DIAL = (TEAMS / "ape/source/Dial.vy").read_text()


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = shutil.copytree(TEAMS / "forge", tmp_path_factory.mktemp("forge") / "project")
    run_forge(folder, "build", "src")
    return folder


@pytest.fixture
def stamp(compiled, tmp_path):
    """The init code of a contract in the forge project that is now the current folder."""
    shutil.copytree(compiled, tmp_path, dirs_exist_ok=True)
    return bytes.fromhex(json.loads(STAMP.read_text())["bytecode"]["object"][2:])


@pytest.fixture
def dial():
    """A build, with its source and Ape's artifact of it in the current folder."""
    build = compile_file(write("contracts/Dial.vy", DIAL))
    contract = {
        "sourceId": "contracts/Dial.vy",
        "abi": build.abi,
        "deploymentBytecode": {"bytecode": build.init_code.hex()},
        "runtimeBytecode": {"bytecode": build.runtime_code.hex()},
    }
    sources = {"contracts/Dial.vy": {"content": DIAL}}
    write(
        ".build/__local__.json",
        json.dumps({"contractTypes": {"Dial": contract}, "sources": sources}),
    )
    return build


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    return Path(path)


def change(path, old, new, count=-1):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, count))


def search(init_code, code=b""):
    """The first build, and what was said on the way."""
    said = []
    catalog = Catalog((), said.append)
    build = next(catalog.starting(init_code, code), None)
    return build, "\n".join(said + ([] if build else [catalog.why_unknown(init_code)]))


def test_a_solidity_build_runs_whatever_its_immutables_hold_and_nothing_else(stamp):
    build, said = search(stamp)
    ((start, end),), code = build.immutable_spans, build.runtime_code
    (stated,) = json.loads(STAMP.read_text())["deployedBytecode"]["immutableReferences"].values()
    assert (said, stated) == ("", [{"start": start, "length": end - start}])
    assert build.is_running(code[:start] + b"\xff" * 32 + code[end:])
    assert not build.is_running(code[:start] + b"\xff" * 33 + code[end + 1 :])
    assert not build.is_running(code + bytes(32))
    assert build_hash_of(Build.from_json(build.as_json())) == build_hash_of(build)
    with pytest.raises(NoCompiler, match=r"only in sources for Vyper 0\.4"):
        revert_site(build, [1], creating=False)


@pytest.mark.parametrize(
    ("file", "old", "new", "fault"),
    [
        ("src/Stamp.sol", "keeper", "owner", "is stale: src/Stamp.sol has changed"),
        (STAMP, '"abi":', '"abi"', "is damaged"),
        (STAMP, '"object":"0x', '"object":"0xz', "is damaged"),
        (
            STAMP,
            '"deployedBytecode":{"object":"0x',
            '"deployedBytecode":{"object":"0xfefe',
            "agree",
        ),
        (STAMP, '"name":"keeper"', '"name":"owner"', "its ABI is not the one that solc gave"),
        (STAMP, '"label":"keeper"', '"label":"Token.owner"', "is damaged"),
        (STAMP, '"internalType":"address"', '"internalType":"\\u001b[2J"', "is damaged"),
        (STAMP, "0.8.30+commit", "0.8.30 passed +commit", "is damaged"),
        (STAMP, '"compilationTarget":{"src/', '"compilationTarget":{"../', "not a file of a"),
        (STAMP, '"compilationTarget":{"src/', '"compilationTarget":{"/src/', "not a file of a"),
    ],
)
def test_a_damaged_or_stale_artifact_is_named_and_not_taken(stamp, file, old, new, fault):
    change(file, old, new, 1)
    build, said = search(stamp)
    assert (build, str(STAMP) in said, fault in said) == (None, True, True), said


def test_line_endings_do_not_make_an_artifact_stale(stamp):
    source = Path("src/Stamp.sol")
    source.write_bytes(source.read_bytes().replace(b"\n", b"\r\n"))
    assert search(stamp)[0].edited_under(Path()) == []


def test_an_artifact_under_another_name_does_not_pass_for_that_contract(stamp):
    shutil.copy(STAMP, STAMP.with_stem("Jar"))
    build, said = search(stamp)
    assert (build.name, "Jar and Stamp hold the same code" in said) == ("Stamp", True)


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("Plain", "Plain"),
        ("sudoku", "sudoku_own"),
        ("Unknown", "Unknown_own"),
        ("../../Plain", None),
        ("Plain\n\x1b[2Jmatched", None),
        ("Sudоku", None),  # noqa: RUF001  # with a Cyrillic letter
        ("0x" + "11" * 20, None),
    ],
)
def test_a_name_that_only_an_artifact_gives_passes_for_nothing_else(stamp, name, shown):
    fields = json.loads(STAMP.read_text())
    STAMP.unlink()
    codes = {key: fields[key]["object"] for key in ("bytecode", "deployedBytecode")}
    hardhat = {"contractName": name, "sourceName": "contracts/A.sol", "abi": fields["abi"]}
    write("artifacts/A.json", json.dumps(hardhat | codes))
    build, said = search(stamp)
    assert (build and build.name, "\x1b" in said) == (shown, False)
    assert ("not a contract's name" in said) == (shown is None)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"solcC\x00\x08\x1e", b"solcC\x00\x08\x13", "solc 0.8.30 compiled that, and solc 0.8.19"),
        (b'ipfsX"\x12\x20', b'ipfsX"\x12\x21', "their metadata differ"),
        (b"\x60\x40\x52", b"\x60\x41\x52", "its source or its settings differ"),
    ],
)
def test_code_that_matches_nothing_gets_the_nearest_build_and_a_cause(stamp, old, new, cause):
    build, said = search(stamp.replace(old, new))
    assert (build, f"the nearest is Stamp, in {STAMP}, but {cause}" in said) == (None, True), said


def test_code_that_is_near_nothing_says_where_to_point(stamp):
    assert search(b"\x00")[1].startswith("no build is near it; compile the project, or pass --art")


def test_a_name_is_found_where_the_config_or_the_flag_says(stamp):
    shutil.move("out", "elsewhere")
    with pytest.raises(BadInput, match="there is no contract 'Stamp'"):
        named_build("Stamp")
    assert named_build("Stamp", [Path("elsewhere")]).init_code == stamp
    write("foundry.toml", '[profile.default]\nout = "elsewhere"\n')
    assert named_build("src/Stamp.sol:Stamp").init_code == stamp
    with pytest.raises(BadInput, match="needs libraries; deploy it with --run"):
        named_build("Jar")
    with pytest.raises(BadInput, match="--artifacts names nowhere, but there is no such"):
        Catalog([Path("nowhere")])


def test_a_vyper_artifact_whose_source_was_edited_is_stale(dial):
    change("contracts/Dial.vy", "= level\n", "= level + 1\n")
    build, said = search(dial.init_code, dial.runtime_code)
    assert (build, "__local__.json is stale: contracts/Dial.vy" in said) == (None, True), said


def test_a_vyper_artifact_takes_its_name_and_its_abi_from_the_source(dial):
    change(".build/__local__.json", '"Dial"', '"Sudoku"')
    change(".build/__local__.json", '"level"', '"amount"')
    assert search(dial.init_code)[0].as_json() == dial.as_json()


def test_without_its_compiler_a_vyper_artifact_gives_the_code_alone(dial, monkeypatch, tmp_path):
    for name in ("PATH", "VVM_BINARY_PATH"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    build, said = search(dial.init_code, dial.runtime_code + bytes(64))
    assert (build.abi, build.immutables_size, build.can_be_compiled) == (dial.abi, 64, False)
    assert "only the code of Dial is kept" in said
    change("contracts/Dial.vy", "= level\n", "= level + 1\n")
    assert search(dial.init_code, dial.runtime_code)[0] is None


def test_a_copy_of_a_contract_that_no_manifest_has_is_found_by_its_code(dial, stamp):
    assert next(Catalog().running(dial.runtime_code)).name == "Dial"
    assert next(Catalog().running(search(stamp)[0].runtime_code)).name == "Stamp"


def test_a_kept_copy_whose_init_code_does_more_is_doubted(dial):
    size = len(dial.runtime_code).to_bytes(3)
    init_code = b"\x62" + size + bytes.fromhex("3d81600b3d39f3") + dial.runtime_code
    copy = replace(dial, form="copy", init_code=init_code)
    assert doubt_about_input(copy) is None
    assert "does more" in doubt_about_input(replace(copy, init_code=b"\x5f\x5f\x55" + init_code))


def test_vyper_0_3_is_chosen_by_its_pragma_and_keeps_its_interfaces(monkeypatch, tmp_path):
    monkeypatch.setenv("VVM_BINARY_PATH", str(tmp_path / ".vvm"))
    write("interfaces/Ping.vy", "@external\ndef ping():\n    pass\n")
    write("interfaces/Pong.json", "[]")
    imports = "import interfaces.Ping as Ping\nfrom interfaces import Pong\n"
    file = write("contracts/Old.vy", f"# @version 0.3.7\n{imports}count: public(uint256)\n")
    with pytest.raises(NoCompiler, match="install the vyper that it asks for"):
        compile_file(file)
    install_old_vyper(tmp_path)
    build = compile_file(file)
    assert build.standard_input["interfaces"].keys() == {
        "interfaces/Ping.vy",
        "interfaces/Pong.json",
    }
    assert doubt_about_input(build) is None


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("ape-config.yaml", "\ufeffcontracts_folder: vy\r\nvyper:\r\n"),
        ("pyproject.toml", '[tool.ape]\ncontracts_folder = "vy"'),
        ("moccasin.toml", '[project]\nsrc = "vy"'),
        ("pyproject.toml", '[tool.moccasin.project]\nsrc = "vy"'),
        ("foundry.toml", '[profile.default]\nsrc = "vy"'),
    ],
)
def test_sources_are_where_the_config_says(file, text):
    write(file, text)
    source = write("vy/A.vy", "")
    assert Project.at(Path()).sources() == [source]


def test_a_broken_config_is_named_without_its_text():
    write("ape-config.yaml", "name: a\nuri: https://node/secret: [\n")
    with pytest.raises(BadInput, match=r"^cannot read ape-config.yaml: line 2 is not valid YAML$"):
        Project.at(Path())


@pytest.mark.parametrize(
    ("code", "content"),
    [
        ("fe710000", "00"),
        ("fe710102ffff00", "00"),
        ("fe71020001ff00", "00"),
        ("fe710105ff", None),
        ("fe7103000000ff", None),
        ("fe710400", None),
    ],
)
def test_a_blueprint_is_read_as_erc_5202_says(code, content):
    assert bytecode.blueprint_content(bytes.fromhex(code)) == (content and bytes.fromhex(content))
