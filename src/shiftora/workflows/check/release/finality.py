"""How many confirmations make a release's last step final."""

from dataclasses import replace

from shiftora.devnode.accounts import CHAIN_ID
from shiftora.rpc import calls
from shiftora.rpc.flight import Wait
from shiftora.rpc.node import Call, Node
from shiftora.workflows.connect import is_development

FINAL_CONFIRMATIONS = 3


def until_final(node: Node, wait: Wait) -> Wait:
    """A chain that makes blocks only on demand would never confirm anything."""
    if node.loopback and (is_development(node) or _mines_on_demand(node)):
        return wait
    return replace(wait, confirmations=max(wait.confirmations, FINAL_CONFIRMATIONS))


def _mines_on_demand(node: Node) -> bool:
    """An anvil with no --block-time, a Hardhat that mines at once, or `geth --dev`."""
    anvil, interval, hardhat, chain_id = node.batch(
        Call("anvil_getAutomine", (), bool).if_kept(),
        Call("anvil_getIntervalMining", (), bool).if_kept(),
        Call("hardhat_getAutomine", (), bool).if_kept(),
        calls.chain_id(),
    )
    return (anvil is not None and not interval) or bool(hardhat) or chain_id == CHAIN_ID
