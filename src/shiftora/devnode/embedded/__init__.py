"""An in-memory chain on py-evm that answers JSON-RPC. Only `accounts` is cheap to import."""
