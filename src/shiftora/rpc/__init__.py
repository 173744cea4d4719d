"""Everything that touches a node or a key."""
