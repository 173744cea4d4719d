"""The suite, the sources and the packaged artifacts are all the same bytecode."""

import shutil

import ape
import pytest

from shiftora.builds.registry import current_build, current_builds
from tests.contracts.chain import compile_afresh


@pytest.mark.parametrize("name", current_builds())
def test_the_packaged_artifact_is_what_ape_compiles_and_deploys(compiled, accounts, name):
    init_code = compiled[name].contract_type.get_deployment_bytecode()
    assert init_code == current_build(name).init_code, "run `make artifacts`"
    assert compiled[name].deploy(sender=accounts[0]).code == current_build(name).runtime_code


def test_editing_only_a_module_rebuilds_its_importer(project, tmp_path):
    (tmp_path / "contracts/modules").mkdir(parents=True)
    for path in (
        "ape-config.yaml",
        "contracts/ShiftoraTiles.vy",
        "contracts/modules/tile_board.vy",
    ):
        shutil.copy(project.path / path, tmp_path / path)

    def runtime_code():
        tiles = compile_afresh(ape.Project(tmp_path))["ShiftoraTiles"]
        return tiles.contract_type.get_runtime_bytecode()

    before = runtime_code()
    module = tmp_path / "contracts/modules/tile_board.vy"
    module.write_text(module.read_text().replace("2**TILE_BITS - 1", "2**TILE_BITS - 2"))
    assert runtime_code() != before
