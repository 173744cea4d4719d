"""An in-memory chain on py-evm that answers JSON-RPC."""
