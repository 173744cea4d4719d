"""A transport only delivers. It may repeat and reorder messages; the ledger copes with both.

One transport serves every game. To add one, write a class with the three methods of `Transport`
and name it in `TRANSPORTS`, which also puts it through the conformance suite.
"""

import importlib
from typing import Protocol

from shiftora.errors import BadInput
from shiftora.games.practice.messages import Message

TRANSPORTS = {
    "rx": "RxTransport",
    "channels": "ChannelTransport",
    "rabbitmq": "RabbitMQTransport",
    "kafka": "KafkaTransport",
}
"""For each transport's module in this package, its class."""

DEFAULT_TRANSPORT = "rx"


class Receiver(Protocol):
    def deliver(self, message: Message) -> None:
        """Hand a message to the cell or unit at its address."""

    def fail(self, reason: str) -> None:
        """Report that messages may have been lost, so that nothing waits for them."""


class Transport(Protocol):
    def __init__(self, receiver: Receiver) -> None: ...

    async def open(self) -> None:
        """Get ready to send, or raise `NotKnownYet`. It is called again before every wave."""

    def send(self, message: Message) -> None:
        """Have `receiver.deliver(message)` called at least once, now or later."""

    async def close(self) -> None: ...


def transport_named(name: str) -> type[Transport]:
    try:
        module = importlib.import_module(f"{__name__}.{name}")
    except ModuleNotFoundError as error:
        raise BadInput(
            f"the {name} transport needs {error.name}: install the extra, shiftora[{name}]"
        ) from error
    transport: type[Transport] = getattr(module, TRANSPORTS[name])
    return transport
