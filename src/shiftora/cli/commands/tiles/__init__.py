"""`shiftora tiles`."""
