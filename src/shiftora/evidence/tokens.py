"""ERC-20 tokens: their transfers, and their amounts in words."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, NamedTuple

import pydantic

from shiftora.builds.abi import AbiEvent
from shiftora.builds.standards import declared_event
from shiftora.evidence.cost import decimal_text
from shiftora.evidence.document import Part
from shiftora.evidence.effects import Effects, Emitted
from shiftora.evidence.facts import NOBODY, Log
from shiftora.evidence.labels import name_clash

_TRANSFER = declared_event("Transfer(address *payer, address *payee, uint256 amount)")
_DEPOSIT = declared_event("Deposit(address *payee, uint256 amount)")
_WITHDRAWAL = declared_event("Withdrawal(address *payer, uint256 amount)")


class Token(Part):
    """How a token says that its amounts are to be shown."""

    symbol: str
    decimals: Annotated[int, pydantic.Field(ge=0, lt=256)]


class Transfer(NamedTuple):
    """A mint has no payer, and a burn no payee."""

    emitted: Emitted
    amount: int
    payer: str = NOBODY
    payee: str = NOBODY

    @property
    def token(self) -> str:
        return self.emitted.address


def may_move_a_token(log: Log) -> bool:
    return any(event.fields(log.raw) for event in (_TRANSFER, _DEPOSIT, _WITHDRAWAL))


def token_transfers(effects: Effects, tokens: Collection[str]) -> Iterator[Transfer]:
    """WETH logs no `Transfer` when it wraps or unwraps. Many other contracts have its two events,
    so those count only for one of the `tokens`, and only where as much ether was paid."""
    transfers = _logged_as(_TRANSFER, effects)
    yield from transfers
    logs_its_supply = {each.token for each in transfers if NOBODY in (each.payer, each.payee)}
    paid = {(each.payer, each.payee, each.wei) for each in effects.payments or ()}
    for each in *_logged_as(_DEPOSIT, effects), *_logged_as(_WITHDRAWAL, effects):
        parties = (each.payee, each.token) if each.payer == NOBODY else (each.token, each.payer)
        is_wrapper = each.token in tokens and each.token not in logs_its_supply
        if is_wrapper and (*parties, each.amount) in paid:
            yield each


def _logged_as(event: AbiEvent, effects: Effects) -> list[Transfer]:
    read = ((each, event.fields(each.log.raw)) for each in effects.events or ())
    return [Transfer(emitted, **fields) for emitted, fields in read if fields]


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
