"""The games on a chain: reading a wallet's state, predicting its moves, and checking mined ones."""
