"""The checkout looks like the Ape project that it is."""

import subprocess

from tests.support.programs import ROOT, unavailable

FOLDERS = {"contracts", "scripts", "tests", "deployments", "src", "docs", "requirements"}


def test_the_visible_folders_are_apes_and_three_more():
    if not (ROOT / ".git").exists():
        unavailable("this is not a git checkout")
    tracked = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines()
    folders = {path.partition("/")[0] for path in tracked if "/" in path}
    assert {folder for folder in folders if not folder.startswith(".")} == FOLDERS
