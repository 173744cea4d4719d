"""The Ethereum JSON-RPC methods, each under its own name and with its own parameters.

State can be read at any past block. `safe`, `finalized` and `pending` name the newest one, though
a call at `pending` runs in the next. Blocks and receipts hash as a public network's do, so records
made here carry the same proofs. Calls and estimates ignore fees and the nonce, and an estimate is
at most 1/64 over the least gas that succeeds.
"""

# ruff: noqa: N802

from importlib.metadata import version

from eth.abc import BlockHeaderAPI, StateAPI
from eth.vm.forks.london.headers import calculate_expected_base_fee_per_gas
from eth_utils.hexadecimal import encode_hex

from shiftora.devnode.accounts import CHAIN_ID, CLIENT_PREFIX, DEVELOPMENT_ACCOUNTS
from shiftora.devnode.embedded import execution, params, views, wallet
from shiftora.devnode.embedded.blockchain import Block, Blockchain
from shiftora.devnode.embedded.faults import InvalidParams, NotAllowed
from shiftora.devnode.embedded.views import Json

_HEAD_TAGS = ("latest", "pending", "safe", "finalized", None)
_MAX_FEE_HISTORY = 1024
_MAX_PERCENTILES = 100


class Methods:
    def __init__(self) -> None:
        self._blockchain = Blockchain()

    # The node

    def web3_clientVersion(self) -> str:
        return CLIENT_PREFIX + version("shiftora")

    def net_version(self) -> str:
        return str(CHAIN_ID)

    def net_listening(self) -> bool:
        return True

    def eth_chainId(self) -> str:
        return hex(CHAIN_ID)

    def eth_syncing(self) -> bool:
        return False

    def eth_accounts(self) -> list[str]:
        return [account.address.lower() for account in DEVELOPMENT_ACCOUNTS]

    # Blocks, transactions and logs

    def eth_blockNumber(self) -> str:
        return hex(self._blockchain.head.block_number)

    def eth_getBlockByNumber(self, block: object, full: object = False) -> Json | None:
        found = self._find(block)
        return views.block(found, params.flag(full, "the second parameter")) if found else None

    def eth_getBlockByHash(self, block_hash: object, full: object = False) -> Json | None:
        return self.eth_getBlockByNumber({"blockHash": block_hash}, full)

    def eth_getBlockReceipts(self, block: object) -> list[Json] | None:
        found = self._find(block)
        return [views.receipt(mined) for mined in found.mined] if found else None

    def eth_getTransactionByHash(self, transaction_hash: object) -> Json | None:
        mined = self._blockchain.transactions.get(params.hash32(transaction_hash, "the hash"))
        return views.transaction(mined) if mined else None

    def eth_getTransactionReceipt(self, transaction_hash: object) -> Json | None:
        mined = self._blockchain.transactions.get(params.hash32(transaction_hash, "the hash"))
        return views.receipt(mined) if mined else None

    def eth_getLogs(self, query: object) -> list[Json]:
        given = params.fields(query, "the filter")
        wanted = params.log_filter(given)
        mined = (mined for block in self._range(given) for mined in block.mined)
        return [log for each in mined for log in views.logs(each) if wanted.matches(log)]

    def debug_traceTransaction(self, transaction_hash: object, options: object) -> Json:
        """Calls, and storage. It has no logs, balances or instructions."""
        mined = self._blockchain.transactions.get(params.hash32(transaction_hash, "the hash"))
        given = params.fields(options, "the options")
        if mined is None:
            raise NotAllowed("transaction not found")
        if given.get("tracer") not in ("callTracer", "prestateTracer"):
            raise InvalidParams("this chain has only the callTracer and the prestateTracer")
        calls, changes, reads = mined.traces
        config = params.fields(given.get("tracerConfig", {}), "tracerConfig")
        return (
            calls
            if given["tracer"] == "callTracer"
            else changes
            if config.get("diffMode")
            else reads
        )

    # State

    def eth_getBalance(self, address: object, block: object = None) -> str:
        return hex(self._state(block).get_balance(params.address(address, "the address")))

    def eth_getTransactionCount(self, address: object, block: object = None) -> str:
        return hex(self._state(block).get_nonce(params.address(address, "the address")))

    def eth_getCode(self, address: object, block: object = None) -> str:
        return encode_hex(self._state(block).get_code(params.address(address, "the address")))

    def eth_getStorageAt(self, address: object, slot: object, block: object = None) -> str:
        where = params.address(address, "the address"), params.quantity(slot, "the slot")
        return views.word(self._state(block).get_storage(*where))

    def eth_call(self, call: object, block: object = None) -> str:
        return encode_hex(execution.call(self._state(block), params.message(call)))

    def eth_estimateGas(self, call: object, block: object = "pending") -> str:
        header = self._header(block)
        return hex(execution.estimate(lambda: self._blockchain.state(header), params.message(call)))

    def eth_simulateV1(self, request: object, block: object = None) -> list[Json]:
        call, parent = params.single_call(request), self._require(block).header
        return [views.simulation(self._blockchain.simulate(call, parent))]

    # Fees

    def eth_gasPrice(self) -> str:
        return hex(
            calculate_expected_base_fee_per_gas(self._blockchain.head) + wallet.SUGGESTED_TIP
        )

    def eth_maxPriorityFeePerGas(self) -> str:
        return hex(wallet.SUGGESTED_TIP)

    def eth_feeHistory(self, count: object, newest: object, percentiles: object = None) -> Json:
        points = params.each(params.percentile, percentiles or [], "the percentiles")
        if points != sorted(points) or len(points) > _MAX_PERCENTILES:
            raise InvalidParams(f"the percentiles must rise, and be at most {_MAX_PERCENTILES}")
        last = self._require(newest).header
        length = min(params.quantity(count, "the block count"), _MAX_FEE_HISTORY)
        oldest = max(0, last.block_number + 1 - length)
        blocks = self._blockchain.blocks[oldest : last.block_number + 1]
        base_fees = [block.header.base_fee_per_gas or 0 for block in blocks]
        history: Json = {
            "oldestBlock": hex(oldest),
            "baseFeePerGas": [*map(hex, base_fees), hex(calculate_expected_base_fee_per_gas(last))],
            "gasUsedRatio": [block.header.gas_used / block.header.gas_limit for block in blocks],
        }
        if points:  # With one transaction in a block, every percentile is its tip.
            history["reward"] = [
                [hex(sum(mined.gas_price - base_fee for mined in block.mined))] * len(points)
                for block, base_fee in zip(blocks, base_fees, strict=True)
            ]
        return history

    # Writes

    def eth_sendRawTransaction(self, raw: object) -> str:
        return encode_hex(
            self._blockchain.mine(params.data(raw, "the transaction")).transaction.hash
        )

    def eth_sendTransaction(self, request: object) -> str:
        return encode_hex(
            self._blockchain.mine(wallet.sign(self._blockchain, request)).transaction.hash
        )

    # Naming a block

    def _number(self, block: object) -> int:
        if block in _HEAD_TAGS:
            return self._blockchain.head.block_number
        return 0 if block == "earliest" else params.quantity(block, "a block that is not a tag")

    def _find(self, block: object) -> Block | None:
        """The block for a tag, a number, a hash or an EIP-1898 object."""
        if isinstance(block, str) and len(block) == 66:
            block = {"blockHash": block}
        if isinstance(block, dict):
            if ("blockHash" in block) == ("blockNumber" in block):
                raise InvalidParams("name a block by either blockHash or blockNumber")
            if "blockHash" in block:
                block_hash = params.hash32(block["blockHash"], "the block hash")
                return self._blockchain.blocks_by_hash.get(block_hash)
            block = block["blockNumber"]
        number = self._number(block)
        return self._blockchain.blocks[number] if number < len(self._blockchain.blocks) else None

    def _require(self, block: object) -> Block:
        found = self._find(block)
        if found is None:
            raise NotAllowed("header not found")
        return found

    def _header(self, block: object) -> BlockHeaderAPI:
        return self._blockchain.next_header() if block == "pending" else self._require(block).header

    def _state(self, block: object) -> StateAPI:
        return self._blockchain.state(self._header(block))

    def _range(self, query: Json) -> list[Block]:
        if "blockHash" in query:
            if "fromBlock" in query or "toBlock" in query:
                raise InvalidParams("blockHash cannot go with fromBlock or toBlock")
            return [self._require({"blockHash": query["blockHash"]})]
        first, last = self._number(query.get("fromBlock")), self._number(query.get("toBlock"))
        # A poller asks from the block after the head up to "latest", and should get nothing.
        if first > last and query.get("toBlock") not in _HEAD_TAGS:
            raise InvalidParams("fromBlock is after toBlock")
        return self._blockchain.blocks[first : last + 1]
