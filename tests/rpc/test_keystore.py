"""A keystore never unlocks as a key that is not its own."""

import json

import pytest
from eth_account import Account

from shiftora.errors import BadInput
from shiftora.rpc.keystore import Keystore, ape_keyfile
from tests.devnode.traffic import DEV1, DEV2


def unlock(path, address=DEV1.address, **crypto):
    fields = Account.encrypt(DEV1.key, "secret", "pbkdf2", iterations=2)
    path.write_text(json.dumps(fields | {"address": address, "crypto": fields["crypto"] | crypto}))
    return Keystore(path).unlock(lambda: "secret")


@pytest.mark.parametrize("address", [DEV1.address, DEV1.address[2:].lower(), None])
def test_a_sound_file_unlocks_whether_or_not_it_states_its_address(tmp_path, address):
    assert unlock(tmp_path / "key", address).address == DEV1.address


@pytest.mark.parametrize("address", [DEV1.address, None])
def test_another_cipher_is_refused_by_name(tmp_path, address):
    with pytest.raises(BadInput, match="uses the cipher 'aes-128-cbc'"):
        unlock(tmp_path / "key", address, cipher="aes-128-cbc")


@pytest.mark.parametrize(
    "damage",
    [{"cipherparams": {"iv": "00" * 16}}, {"address": DEV2.address}],
    ids=["iv", "address"],
)
def test_a_key_that_is_not_the_stated_address_is_refused(tmp_path, damage):
    stated = damage.get("address", DEV1.address)
    with pytest.raises(BadInput, match=f"its key is not that of {stated}"):
        unlock(tmp_path / "key", **damage)


def test_a_tilde_in_apes_folder_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("APE_DATA_FOLDER", "~/data")
    assert ape_keyfile("me") == tmp_path / "data/accounts/me.json"
