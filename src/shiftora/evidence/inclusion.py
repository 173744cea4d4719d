"""Proof that a transaction and its receipt are in a block, which can be rechecked offline.

    header.hash -+- transactionsRoot -- trie nodes -- transaction -- signature -- from
                 +- receiptsRoot -----+- trie nodes -- receipt ----------+- gasUsed
                                      +- trie nodes -- previous receipt -+

Where there is a proof, every field that `header_of`, `transaction_of` and `receipt_of` keep hangs
from the block's hash. Whether that block is on the canonical chain only a node can say.

`prove` reads a node's answers and raises only `UnknownFormat`. The checks read stored evidence and
raise only `BadProof`.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import rlp
from eth_hash.auto import keccak
from eth_keys.constants import SECPK1_N
from eth_keys.datatypes import Signature
from eth_keys.exceptions import BadSignature
from eth_utils.exceptions import ValidationError
from eth_utils.hexadecimal import encode_hex
from trie import HexaryTrie

from shiftora.evidence import encoding
from shiftora.evidence.document import hash_of
from shiftora.evidence.encoding import ADDRESS, DATA, HASH, QUANTITY, Fields, Json, pack, tidy


class UnknownFormat(Exception):
    """The chain encodes its blocks in a way that is not known here, so no proof can be made."""


class BadProof(Exception):
    """The evidence is malformed, or does not hold together."""


_TRANSACTION_EXTRAS: Fields = {"type": QUANTITY, "hash": HASH, "from": ADDRESS}
_RECEIPT: Fields = {
    **encoding.RECEIPT,
    "type": QUANTITY,
    "gasUsed": QUANTITY,
    "transactionIndex": QUANTITY,
}
_UNHASHED = ("size", "totalDifficulty")
_PROOFS: Fields = {"transaction": [DATA], "receipt": [DATA], "previous_receipt": [DATA]}


def header_of(block: Json) -> Json:
    """A block's hashed fields and its hash, with the unknown fields if those do not suffice."""
    header: Json = tidy({**encoding.HEADERS[-1], "hash": HASH}, block)
    if hashes(header):
        return header
    others = {key: tidy(DATA, value) for key, value in block.items() if key not in _UNHASHED}
    return {k: v for k, v in others.items() if isinstance(v, str) and DATA.fullmatch(v)} | header


def hashes(header: Json) -> bool:
    """Whether its fields hash to its `hash`."""
    try:
        check_header(header)
    except BadProof:
        return False
    return True


def transaction_of(transaction: Json) -> Json:
    """A transaction's type, signed fields, signature, hash and sender.

    A legacy transaction has the `chainId` that its `v` stands for, and none if it is unprotected.
    """
    kind = encoding.type_of(transaction)
    fields = encoding.signed_fields(kind) or encoding.ANY_TRANSACTION
    given = {**encoding.with_parity(transaction), "type": kind}
    kept: Json = tidy({**fields, **_TRANSACTION_EXTRAS}, given)
    return kept | _implied_by_v(kept)


def receipt_of(receipt: Json) -> Json:
    """A receipt's hashed fields, its type, the gas it used and its place in the block."""
    kept: Json = tidy(_RECEIPT, {**receipt, "type": encoding.type_of(receipt)})
    return kept


def prove(
    block: Json, receipts: Sequence[Json], index: int, raw: Mapping[int, bytes] | None = None
) -> dict[str, list[str]]:
    """The trie nodes that tie transaction `index` and its receipt to a block's header.

    `block` holds full transactions, and `receipts` are all of the block's, in order. `raw` has,
    by index, the bytes of the transactions for which `encoding.needs_raw_bytes` holds.
    """
    transactions = block.get("transactions")
    if not (
        isinstance(transactions, list)
        and 0 <= index < len(transactions) == len(receipts)
        and all(isinstance(item, dict) for item in (*transactions, *receipts))
    ):
        raise UnknownFormat("the node did not send each transaction of the block with its receipt")
    header = tidy({**encoding.HEADERS[-1], "hash": HASH}, block)
    try:
        check_header(header)
        encoded = (
            (raw or {}).get(place) or encoding.encode_transaction(each)
            for place, each in enumerate(transactions)
        )
        in_block = _trie(header, "transactions", encoded)
        outcomes = _trie(header, "receipts", map(encoding.encode_receipt, receipts))
        proofs = {
            "transaction": _path(in_block, index),
            "receipt": _path(outcomes, index),
            "previous_receipt": _path(outcomes, index - 1) if index else [],
        }
        transaction, receipt = transaction_of(transactions[index]), receipt_of(receipts[index])
        check_inclusion(header, transaction, receipt, proofs)
    except (BadProof, encoding.Malformed) as error:
        raise UnknownFormat(str(error)) from error
    return proofs


def check_header(header: Json) -> None:
    """Raise `BadProof` unless the header's fields, and no others, hash to its `hash`."""
    # The oldest fork with room for as many fields, so that `pack` names the one that is amiss.
    size = len(header.keys() & encoding.HEADERS[-1].keys()) if isinstance(header, dict) else 0
    fork = next(fork for fork in encoding.HEADERS if len(fork) >= size)
    *fields, claimed = _strictly({**fork, "hash": HASH}, header, "header")
    if keccak(rlp.encode(fields)) != claimed:
        raise BadProof("the header does not hash to the block's hash")


def check_transaction(transaction: Json) -> None:
    """Raise `BadProof` unless the transaction hashes to its `hash` and `from` signed it."""
    kind = transaction.get("type") if isinstance(transaction, dict) else None
    if not isinstance(kind, str) or kind not in encoding.TRANSACTIONS:
        raise BadProof("the transaction is not of a signed type, 0 to 4")
    fields, implied = encoding.TRANSACTIONS[kind], _implied_by_v(transaction)
    shape = {**fields, **_TRANSACTION_EXTRAS, **dict.fromkeys(implied, QUANTITY)}
    *signed, v, r, s = _strictly(shape, transaction, "transaction")[: len(fields)]
    if hash_of(encoding.envelope(kind, [*signed, v, r, s])) != transaction["hash"]:
        raise BadProof("the transaction does not hash to its hash")
    if implied:  # EIP-155
        if transaction["chainId"] != implied["chainId"]:
            raise BadProof("the transaction was signed for another chain than its chainId")
        signed, v = [*signed, int(implied["chainId"], 16), 0, 0], (v - 35) % 2
    elif kind == encoding.LEGACY:
        v -= 27
    if _signer(encoding.envelope(kind, signed), v, r, s) != transaction["from"]:
        raise BadProof("the transaction was not signed by its sender")


def check_inclusion(header: Json, transaction: Json, receipt: Json, proofs: Json) -> None:
    """Raise `BadProof` unless the block holds this transaction, with this receipt."""
    check_header(header)
    check_transaction(transaction)
    *outcome, _, gas_used, index = _strictly(_RECEIPT, receipt, "receipt")
    to_transaction, to_receipt, to_previous = _strictly(_PROOFS, proofs, "proofs")
    if receipt["type"] != transaction["type"]:
        raise BadProof("the receipt and the transaction differ in type")

    found = _follow(header["transactionsRoot"], index, to_transaction, "transaction")
    if hash_of(found) != transaction["hash"]:
        raise BadProof("the block holds another transaction at that index")
    found = _follow(header["receiptsRoot"], index, to_receipt, "receipt")
    if found != encoding.envelope(receipt["type"], outcome):
        raise BadProof("the block holds another receipt at that index")

    # A receipt hashes only the block's running total of gas, so its own share takes two receipts.
    gas_before = 0
    if index:
        found = _follow(header["receiptsRoot"], index - 1, to_previous, "previous receipt")
        gas_before = _cumulative_gas(found)
    elif to_previous:
        raise BadProof("the first transaction of a block has no previous receipt")
    if gas_before + gas_used != int(receipt["cumulativeGasUsed"], 16):
        raise BadProof("the receipt's gasUsed is not what the block's receipts add up to")


def _implied_by_v(transaction: Json) -> Json:
    """The chain id inside a legacy signature: v is 35 + 2 * chain id + parity (EIP-155)."""
    v = transaction.get("v")  # only the legacy type has one
    if isinstance(v, str) and QUANTITY.fullmatch(v) and int(v, 16) >= 35:
        return {"chainId": hex((int(v, 16) - 35) // 2)}
    return {}


def _signer(message: bytes, parity: int, r: int, s: int) -> str | None:
    if s > SECPK1_N // 2:  # Anyone can make this twin of a signature, so EIP-2 forbids it.
        return None
    try:
        return Signature(vrs=(parity, r, s)).recover_public_key_from_msg(message).to_address()
    except (BadSignature, ValidationError):
        return None


def _strictly(fields: Fields, value: object, name: str) -> list[Any]:
    try:
        items: list[Any] = pack(fields, value, name)
    except encoding.Malformed as error:
        raise BadProof(str(error)) from error
    return items


def _cumulative_gas(receipt: bytes) -> int:
    with _decoding("the previous receipt is malformed"):
        typed = receipt[0] < 0x80
        gas: int = rlp.sedes.big_endian_int.deserialize(rlp.decode(receipt[typed:])[1])
    return gas


class _Nodes(dict[bytes, bytes]):
    """Trie nodes by hash. The nodes that one look-up reads, in order, are its proof."""

    def look_up(self, root: bytes, index: int) -> tuple[bytes, list[bytes]]:
        self._read: list[bytes] = []
        return HexaryTrie(self, root).get(rlp.encode(index)), self._read

    def __getitem__(self, node_hash: bytes) -> bytes:
        self._read.append(super().__getitem__(node_hash))
        return self._read[-1]


def _trie(header: Json, name: str, items: Iterable[bytes]) -> HexaryTrie:
    trie = HexaryTrie({})
    for index, item in enumerate(items):
        trie[rlp.encode(index)] = item
    if encode_hex(trie.root_hash) != header[f"{name}Root"]:
        raise UnknownFormat(f"the block's {name} do not hash to its {name}Root")
    return trie


def _path(trie: HexaryTrie, index: int) -> list[str]:
    _, nodes = _Nodes(trie.db).look_up(trie.root_hash, index)
    return [encode_hex(node) for node in nodes]


def _follow(root: str, index: int, proof: list[bytes], name: str) -> bytes:
    """What a proof shows a trie to hold at an index: nothing, if the index is past its end."""
    nodes = _Nodes((keccak(node), node) for node in proof)
    with _decoding(f"the proof of the {name} does not lead from the header's root to its index"):
        value, read = nodes.look_up(bytes.fromhex(root[2:]), index)
    if read != proof:
        raise BadProof(f"the proof of the {name} has surplus or misplaced nodes")
    return value


@contextmanager
def _decoding(problem: str) -> Iterator[None]:
    """A forged header can commit to any bytes, and `trie` and `rlp` fail on those in many ways."""
    try:
        yield
    except Exception as error:
        raise BadProof(problem) from error
