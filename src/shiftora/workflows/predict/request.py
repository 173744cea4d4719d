"""What a user asks to be written: a call to any contract, or whatever else comes to one step."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from shiftora.builds.abi import AbiFunction
from shiftora.builds.arguments import parse_address_text, parse_arguments
from shiftora.builds.build import Build
from shiftora.errors import BadInput, Refused
from shiftora.evidence.document import hash_of
from shiftora.evidence.judge.contracts import impostor, require_code
from shiftora.evidence.plan import Label, Plan, Step
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows.deployment import Deployment
from shiftora.workflows.store.contracts import Contracts


class Request(ABC):
    vary: tuple[str, ...] = ()
    """The fields of events that are not to be compared, as `Event.field`."""

    @property
    @abstractmethod
    def name(self) -> str:
        """The same request has the same name, which is how a rerun finds its transaction."""

    @abstractmethod
    def address_in(self, deployment: Deployment) -> str:
        """Of the contract that it writes to."""

    @abstractmethod
    def next_step(self, deployment: Deployment, snapshot: Snapshot) -> Step: ...

    @property
    def labels(self) -> Mapping[str, Label]:
        """What the request itself says about a contract, by address."""
        return {}

    def is_fulfilled_by(self, plan: Plan) -> bool:
        """False if it takes another write after this one."""
        return True


@dataclass(frozen=True)
class FunctionCall(Request):
    """What `shiftora send` and `shiftora call` ask for."""

    contract: str
    """Its name in the manifest, or else its address."""
    address: str
    function: AbiFunction
    args: tuple[Any, ...]
    value: int = 0
    vary: tuple[str, ...] = ()

    @classmethod
    def parse(
        cls,
        deployment: Deployment,
        contract: str,
        function: str,
        texts: Sequence[str],
        reading: bool = False,
    ) -> Self:
        """`function` is a name or a signature. With no build at hand, it has to be a signature."""
        contracts = deployment.contracts
        addresses = {name: address for address, name in contracts.names.items()}
        address = addresses.get(contract) or parse_address_text(contract)
        if address is None:
            has = f"it has {', '.join(addresses)}" if addresses else "--deployment names one"
            raise BadInput(f"the manifest has no contract {contract[:64]!r}; {has}")
        name = contracts.names.get(address, address)
        if name in addresses and (fault := impostor(contracts.named(name))):
            raise Refused(fault)
        found: AbiFunction | None
        if build := contracts.build_at(address):
            found = _declared(name, build, function, len(texts), reading)
        elif not (found := AbiFunction.from_signature(function)):
            raise BadInput(
                f"no ABI of {name} is at hand, so name the function by its signature, such as "
                "'transfer(address,uint256)', or with what it returns: 'decimals()(uint8)'"
            )
        args = tuple(parse_arguments(found, texts, quoted=True, addresses=addresses))
        return cls(name, address, found, args)

    def paying(self, value: int, vary: tuple[str, ...]) -> Self:
        if value and self.function.entry.get("stateMutability", "payable") != "payable":
            raise Refused(
                f"{self.contract}.{self.function.name} is nonpayable, so it takes no --value"
            )
        return replace(self, value=value, vary=vary)

    @property
    def calldata(self) -> bytes:
        return self.function.calldata(self.args)

    @property
    def name(self) -> str:
        return f"send {hash_of(self.calldata)}" + f" with {self.value} wei" * bool(self.value)

    def address_in(self, deployment: Deployment) -> str:
        return self.address

    def next_step(self, deployment: Deployment, snapshot: Snapshot) -> Step:
        return Step(self.address, self.value, self.calldata)

    @property
    def labels(self) -> Mapping[str, Label]:
        return {self.address: Label(abi=[self.function.entry])}


def _declared(name: str, build: Build, text: str, count: int, reading: bool) -> AbiFunction:
    functions, typed = build.interface.functions, AbiFunction.from_signature(text)
    wanted = typed.signature if typed else text.strip()
    found = [each for each in functions if wanted in (each.name, each.signature)]
    if not found:
        listed = ", ".join(each.signature for each in functions if each.writes != reading)
        kind = "views" if reading else "writes"
        raise BadInput(f"{name} has no function {text!r}; its {kind} are: {listed or 'none'}")
    # Default arguments give a function a signature for each count.
    if len(fitting := [each for each in found if len(each.types) == count] or found) > 1:
        signatures = " or ".join(repr(each.signature) for each in fitting)
        raise BadInput(f"{name}.{wanted} is overloaded; name it as {signatures}")
    if not (reading or fitting[0].writes):
        raise BadInput(f"{name}.{wanted} only reads, so there is nothing to send; use `call`")
    return fitting[0]


def require_callable(contracts: Contracts, address: str, code: bytes) -> None:
    """A call to an address with no code succeeds, and does nothing."""
    if name := contracts.names.get(address):
        require_code(name, contracts.named(name).runtime_hash, address, code)
    elif not code:
        raise Refused(f"there is no code at {address}; check the address and the chain")
