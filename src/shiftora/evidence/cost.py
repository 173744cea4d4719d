"""The most that a transaction may cost, and whether the chain and the wallet still allow it."""

from shiftora.errors import Refused
from shiftora.evidence.document import Part, Wei


class FeeCap(Part):
    """Wei for each unit of gas. On a chain with no base fee, the cap is the legacy gas price."""

    max_fee_per_gas: Wei
    max_priority_fee_per_gas: Wei | None

    @property
    def legacy(self) -> bool:
        return self.max_priority_fee_per_gas is None


class RollupFees(Part):
    """What a rollup charges beside gas, as its oracle quotes it."""

    l1_data_fee: Wei
    operator_fee: Wei


def worst_cost(gas_limit: int, cap: FeeCap, rollup: RollupFees | None, value: int = 0) -> int:
    extra = rollup.l1_data_fee + rollup.operator_fee if rollup else 0
    return gas_limit * cap.max_fee_per_gas + extra + value


def require_gas(estimate: int, gas_limit: int, again: str) -> None:
    if estimate > gas_limit:
        raise Refused(
            f"the node now estimates {estimate:,} gas, above the approved gas limit of "
            f"{gas_limit:,}; {again}"
        )


def require_fee(going_rate: int, cap: FeeCap, again: str) -> None:
    if going_rate > cap.max_fee_per_gas:
        raise Refused(
            f"the {'gas price' if cap.legacy else 'base fee'} is {gwei(going_rate)}, above the "
            f"fee cap of {gwei(cap.max_fee_per_gas)}; {again}"
        )


def require_funds(account: str, balance: int, cost: int) -> None:
    if balance < cost:
        raise Refused(
            f"the balance of {account} is {ether(balance)}, but the worst-case cost is "
            f"{ether(cost)}; add at least {ether(cost - balance)}"
        )


def ether(wei: int) -> str:
    return f"{decimal_text(wei, 18)} ETH"


def gwei(wei: int) -> str:
    return f"{decimal_text(wei, 9)} gwei"


def decimal_text(units: int, places: int) -> str:
    """Some of an asset's smallest units, as `1,200.5`."""
    whole, fraction = divmod(units, 10**places)
    return f"{whole:,}.{fraction:0{places}}".rstrip("0").rstrip(".")
