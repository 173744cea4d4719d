"""The page's way to the chain: the workflows of `shiftora.app`, over HTTP."""
