"""ERC-20 tokens: their transfers, and their amounts in words."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, Any

import pydantic

from shiftora.builds.standards import declared_event
from shiftora.evidence.cost import decimal_text
from shiftora.evidence.document import Part
from shiftora.evidence.facts import Log
from shiftora.evidence.labels import name_clash

_TRANSFER = declared_event("Transfer(address *payer, address *payee, uint256 amount)")


class Token(Part):
    """How a token says that its amounts are to be shown."""

    symbol: str
    decimals: Annotated[int, pydantic.Field(ge=0, lt=256)]


def token_transfer(log: Log) -> dict[str, Any] | None:
    """The `payer`, the `payee` and the `amount` of an ERC-20's log."""
    return _TRANSFER.fields(log.raw)


def amount_text(
    units: int, address: str, tokens: Mapping[str, Token], names: Mapping[str, str]
) -> str:
    """As `2.5 USDC`, unless the symbol could pass for ether, another token or a contract.

    `tokens` and the `names` of contracts are by address.
    """
    symbol, number = tokens[address].symbol, decimal_text(units, tokens[address].decimals)
    symbols = {at: token.symbol for at, token in tokens.items()}
    clashes = any(name_clash(symbol, address, others) for others in (names, symbols))
    if clashes or not re.fullmatch("[A-Za-z][A-Za-z0-9]{0,11}", symbol):
        return f"{number} of a token that calls itself {json.dumps(symbol)}"
    return f"{number} {symbol}"
