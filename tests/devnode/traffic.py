"""A small client, small contracts and signed transactions, the same for any node."""

import requests
from eth_account import Account
from eth_utils import to_checksum_address

from shiftora.devnode.accounts import CHAIN_ID, DEVELOPMENT_ACCOUNTS

DEV0, DEV1, DEV2 = DEVELOPMENT_ACCOUNTS[:3]
STRANGER = "0x" + "5a" * 20
GWEI = 10**9

# Runtime code. "word" is the first 32 bytes of calldata.
LOGGER = "365f5f37 5f35 33 365f a2 5f5f a0"  # log2(calldata, caller, word), then an empty log0
STORE = (
    "36 600c 57 5f54 5f52 6020 5f f3 5b 5f35 5f 55"  # slot 0 = word, or with no calldata read it
)
REVERTER = "365f5f37 365f fd"  # revert(calldata)
# Call the address in word with the same calldata and all gas, and revert if that fails.
FORWARDER = "365f5f37 5f5f 365f 5f 5f35 5a f1 6013 57 5f5ffd 5b"


class NodeError(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code, self.data = error["code"], error.get("data")


class Client:
    def __init__(self, handle):
        self.handle = handle

    @classmethod
    def at(cls, url):
        session = requests.Session()
        session.trust_env = False
        return cls(lambda request: session.post(url, json=request, timeout=60).json())

    def __call__(self, method, *params):
        response = self.handle(request(method, *params))
        if "error" in response:
            raise NodeError(response["error"])
        return response["result"]

    def nonce(self, account=DEV0):
        return int(self("eth_getTransactionCount", account.address, "pending"), 16)

    def send(self, kind=2, account=DEV0, **fields):
        """Sign, send and return the receipt."""
        raw = sign(kind, account, **{"nonce": self.nonce(account), **fields})
        sent = self("eth_sendRawTransaction", raw)
        for _ in range(10_000):  # anvil answers before it has mined
            if receipt := self("eth_getTransactionReceipt", sent):
                return receipt
        raise AssertionError("the transaction was not mined")

    def deploy(self, runtime):
        return self.send(to=None, data=init_code(runtime))["contractAddress"]


def request(method, *params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": list(params)}


def code(runtime):
    return "0x" + runtime.replace(" ", "")


def init_code(runtime):
    size = len(bytes.fromhex(runtime))
    return code(f"60{size:02x} 80 6009 5f 39 5f f3 {runtime}")


def word(value):
    return f"0x{int(value, 16) if isinstance(value, str) else value:064x}"


def sign(kind=2, account=DEV0, **fields):
    """A raw transaction. A field given as None is left out."""
    transaction = {"chainId": CHAIN_ID, "nonce": 0, "gas": 300_000, "to": STRANGER}
    if kind < 2:
        transaction["gasPrice"] = 3 * GWEI
    else:
        transaction |= {"maxFeePerGas": 5 * GWEI, "maxPriorityFeePerGas": 2 * GWEI}
    if kind:
        transaction |= {"type": kind, "accessList": []}
    transaction = {key: value for key, value in (transaction | fields).items() if value is not None}
    if "to" in transaction:
        transaction["to"] = to_checksum_address(transaction["to"])
    return Account.sign_transaction(transaction, account.key).raw_transaction.to_0x_hex()


def access_list(address, *slots):
    return [{"address": to_checksum_address(address), "storageKeys": list(map(word, slots))}]


def delegation(account, address, nonce=0):
    fields = {"chainId": CHAIN_ID, "address": to_checksum_address(address), "nonce": nonce}
    return Account.sign_authorization(fields, account.key)
