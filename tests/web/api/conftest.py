import pytest

from tests.web.api.serving import serving


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    folder = tmp_path_factory.mktemp("games")
    with pytest.MonkeyPatch.context() as patch:  # the `home` fixture comes after this one
        patch.setenv("SHIFTORA_HOME", str(folder))
        patch.delenv("SHIFTORA_RPC", raising=False)
        patch.delenv("SHIFTORA_DEPLOYMENT", raising=False)
        with serving(folder) as client:
            patch.undo()
            yield client
