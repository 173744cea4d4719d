"""A reactivex subject for each cell and unit. A message is delivered before `send` returns."""

from reactivex import Subject

from shiftora.games.practice.messages import ADDRESSES, Message
from shiftora.games.practice.transports import Receiver


class RxTransport:
    def __init__(self, receiver: Receiver) -> None:
        self._subjects = [Subject[Message]() for _ in ADDRESSES]
        for subject in self._subjects:
            subject.subscribe(receiver.deliver)

    async def open(self) -> None:
        pass

    def send(self, message: Message) -> None:
        self._subjects[message.address].on_next(message)

    async def close(self) -> None:
        for subject in self._subjects:
            subject.on_completed()
