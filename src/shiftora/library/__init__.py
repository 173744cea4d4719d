"""What other people's test suites call. It takes the objects of Ape, web3.py or titanoboa."""

from shiftora.library.logs import ANY, ExpectedLog, expect
from shiftora.library.receipts import assert_receipt

__all__ = ["ANY", "ExpectedLog", "assert_receipt", "expect"]
