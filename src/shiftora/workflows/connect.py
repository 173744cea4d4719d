"""Finding the node and the manifest: those that the user names, or else the local chain's."""

from pathlib import Path

from shiftora.devnode.accounts import CHAIN_ID, CLIENT_PREFIX
from shiftora.errors import BadInput
from shiftora.evidence.manifest import Manifest
from shiftora.files import home
from shiftora.rpc import calls
from shiftora.rpc.http import TransientError
from shiftora.rpc.node import Call, Node
from shiftora.workflows import documents
from shiftora.workflows.deployment import Deployment


def port_file() -> Path:
    """Where a running `shiftora chain` leaves its port."""
    return home() / "local-chain.port"


def local_node() -> Node | None:
    """The `shiftora chain` that is running, if one is."""
    try:
        node = Node.at(f"http://127.0.0.1:{int(port_file().read_text())}")
        node.transport({"jsonrpc": "2.0", "id": 0, "method": "eth_chainId"})  # one try is enough
    except (OSError, ValueError, BadInput, TransientError):
        return None
    return node if is_embedded(node) else None


def is_embedded(node: Node) -> bool:
    if not node.loopback:
        return False
    client, chain_id = node.batch(calls.client_version().optional(), calls.chain_id())
    return (client or "").startswith(CLIENT_PREFIX) and chain_id == CHAIN_ID


def find_node(rpc: str | None) -> Node:
    node = Node.at(rpc) if rpc else local_node()
    if node is None:
        raise BadInput("no node: pass --rpc URL, set SHIFTORA_RPC, or start `shiftora chain`")
    return node


def connect(rpc: str | None, manifest: Path | None) -> Deployment:
    if manifest:
        named = documents.load(Manifest, manifest)
        return Deployment(find_node(rpc), named)
    node = find_node(rpc)
    served = Call("shiftora_deployment", (), dict).optional()
    if is_embedded(node) and (fields := node.ask(served)):
        return Deployment(node, Manifest.from_json(fields))
    raise BadInput("no deployment: pass --deployment MANIFEST or set SHIFTORA_DEPLOYMENT")
