"""What a user asks to be written: a call to any contract, or whatever else comes to one step."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Any, Self

from shiftora.builds.abi import AbiFunction
from shiftora.builds.arguments import parse_address_text, parse_arguments
from shiftora.builds.standards import standard_abi
from shiftora.errors import BadInput, Refused
from shiftora.evidence.directory import Directory
from shiftora.evidence.document import hash_of
from shiftora.evidence.judge.contracts import impostor, require_code
from shiftora.evidence.labels import Label, name_clash
from shiftora.evidence.plan import Plan, Step
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows.deployment import Deployment
from shiftora.workflows.store.contracts import Contracts


class Request(ABC):
    vary: tuple[str, ...] = ()
    """The fields of events that are not to be compared, as `Event.field`."""
    book: Mapping[str, Label] = MappingProxyType({})
    """The user's address book, by address."""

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
    """Its name in the manifest or the address book, or else its address."""
    address: str
    function: AbiFunction
    args: tuple[Any, ...]
    value: int = 0
    vary: tuple[str, ...] = ()
    book: Mapping[str, Label] = field(default_factory=dict)

    @classmethod
    def parse(
        cls,
        deployment: Deployment,
        contract: str,
        function: str,
        texts: Sequence[str],
        reading: bool = False,
        book: Mapping[str, Label] = MappingProxyType({}),
    ) -> Self:
        """`function` is a name or a signature. Where nothing declares it, only a signature."""
        contracts = deployment.contracts.with_book(book)
        directory = contracts.directory
        for at, booked in directory.booked.items():
            # Such a name must not quietly come to mean the manifest's address.
            if booked in (contract, *map(str.strip, texts)) and at in book:
                others = {other: it for other, it in directory.names.items() if other != at}
                if clash := name_clash(booked, at, others, sender=at):
                    raise BadInput(f"{clash}; give it another in the address book")
        addresses = {name: address for address, name in directory.names.items()}
        address = addresses.get(contract) or parse_address_text(contract)
        if address is None:
            has = f"it has {', '.join(addresses)}" if addresses else "--deployment names one"
            raise BadInput(f"the manifest has no contract {contract[:64]!r}; {has}")
        name = directory.name(address)
        if address in contracts.names and (fault := impostor(contracts.named(name))):
            raise Refused(fault)
        found = _function(directory, address, function, len(texts), reading)
        args = tuple(parse_arguments(found, texts, quoted=True, addresses=addresses))
        return cls(name, address, found, args, book=book)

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
        return {self.address: Label(abi=[self.function.unnamed.entry])}


def _function(
    directory: Directory, address: str, text: str, count: int, reading: bool
) -> AbiFunction:
    name, typed = directory.name(address), AbiFunction.from_signature(text)
    wanted = typed.signature if typed else text.strip()
    built, labelled = directory.abis(address), directory.abis_on_trust(address)
    if typed and typed.entry["outputs"] and not built:
        return typed
    abis = [*built, *(labelled or ())]
    functions = _distinct([function for abi in abis for function in abi.functions])
    found = [each for each in functions if wanted in (each.name, each.signature)]
    if not found and typed and (labelled is not None or built[0].has_fallback):
        return typed
    if not found and labelled is not None:
        found = [each for each in _distinct(standard_abi().functions) if each.name == wanted]
    if not found and labelled is not None:
        known = (
            f"{name} has no function {text!r} in the ABI at hand"
            if abis
            else f"no ABI of {name} is at hand"
        )
        raise BadInput(
            f"{known}, so name the function by its signature, such as 'pay(address,uint256)', or "
            "with what it returns: 'paid()(uint256)'; or give its ABI in an --address-book"
        )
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


def _distinct(functions: Sequence[AbiFunction]) -> list[AbiFunction]:
    """Where two have one signature, the first counts."""
    by_signature: dict[str, AbiFunction] = {}
    for function in functions:
        by_signature.setdefault(function.signature, function)
    return list(by_signature.values())


def require_callable(contracts: Contracts, address: str, code: bytes) -> None:
    """A call to an address with no code succeeds, and does nothing."""
    if name := contracts.names.get(address):
        require_code(name, contracts.named(name).runtime_hash, address, code)
    elif not code:
        raise Refused(f"there is no code at {address}; check the address and the chain")
