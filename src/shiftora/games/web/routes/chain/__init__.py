"""The page's way to the chain: the workflows of `shiftora.workflows`, over HTTP."""
