from importlib.util import find_spec

import pytest

from tests.support.programs import unavailable


class Unavailable(pytest.File):
    """Stands in for a test file that cannot be imported."""

    def collect(self):
        unavailable("pyrevm has no wheel for this Python or machine")


def pytest_pycollect_makemodule(module_path, parent):
    if "checks.referee" in module_path.read_text() and not find_spec("pyrevm"):
        return Unavailable.from_parent(parent, path=module_path)
    return None
