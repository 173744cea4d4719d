"""81 cell workers and 27 unit workers on asyncio, each with its own inbox."""

import asyncio

from shiftora.games.practice.messages import ADDRESSES, Message
from shiftora.games.practice.transports import Receiver


class ChannelTransport:
    def __init__(self, receiver: Receiver) -> None:
        self._receiver = receiver
        self._inboxes = [asyncio.Queue[Message]() for _ in ADDRESSES]
        self._workers: list[asyncio.Task[None]] = []

    async def open(self) -> None:
        if not self._workers:
            self._workers = [asyncio.create_task(self._work(inbox)) for inbox in self._inboxes]

    def send(self, message: Message) -> None:
        self._inboxes[message.address].put_nowait(message)

    async def close(self) -> None:
        for worker in self._workers:
            worker.cancel()
        await asyncio.gather(*self._workers, return_exceptions=True)

    async def _work(self, inbox: asyncio.Queue[Message]) -> None:
        while True:
            self._receiver.deliver(await inbox.get())
