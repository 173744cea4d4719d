"""The packaged artifacts are what the sources compile to, and say so truly."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from eth_utils import keccak

from shiftora.builds.registry import current_build, current_builds
from tests.checks import artifacts


def test_the_artifacts_are_fresh():
    assert artifacts.stale() == [], "run `make artifacts`"


def test_editing_only_a_comment_in_a_module_makes_its_importer_stale(tmp_path):
    shutil.copytree(artifacts.ROOT / "contracts", tmp_path / "contracts")
    with (tmp_path / "contracts/modules/tile_board.vy").open("a") as module:
        module.write("# A comment.\n")
    assert artifacts.stale(tmp_path) == ["ShiftoraTiles"]


@pytest.mark.parametrize("name", current_builds())
def test_the_standard_input_alone_compiles_to_the_init_code(name, tmp_path):
    compiler = subprocess.run(
        [Path(sys.executable).with_name("vyper"), "--standard-json"],
        input=json.dumps(current_build(name).standard_input),
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=True,
    )
    output = json.loads(compiler.stdout)["contracts"][f"contracts/{name}.vy"][name]
    assert output["evm"]["bytecode"]["object"] == "0x" + current_build(name).init_code.hex()


@pytest.mark.parametrize("name", current_builds())
def test_the_hashes_are_of_what_they_name(name):
    packaged = current_build(name)
    texts = {path: file["content"] for path, file in packaged.standard_input["sources"].items()}
    sources = json.dumps(texts, sort_keys=True, separators=(",", ":"))
    assert packaged.source_hash == "0x" + keccak(text=sources).hex()
    assert packaged.init_code_hash == "0x" + keccak(packaged.init_code).hex()
    assert packaged.runtime_hash == "0x" + keccak(packaged.runtime_code).hex()


@pytest.mark.parametrize("name", current_builds())
def test_an_artifact_names_no_folder_of_the_machine_that_built_it(name):
    assert str(artifacts.ROOT) not in artifacts.file_of(current_build(name)).read_text()
