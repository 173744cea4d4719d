"""How far a release has got. The chain says which steps are mined, whoever sent them."""

from collections.abc import Iterator
from contextlib import contextmanager

from shiftora.errors import NotKnownYet, Refused
from shiftora.rpc import calls
from shiftora.rpc.flight import UNKNOWN_HASH, Flight, Wait, follow
from shiftora.workflows.check.release import by_nonce, salted, stops
from shiftora.workflows.check.release.files import ReleaseFiles
from shiftora.workflows.check.release.found import FoundSteps
from shiftora.workflows.check.release.taken_over import require_stopped_releases_unchanged


class Progress:
    def __init__(self, files: ReleaseFiles, wait: Wait) -> None:
        self._files, self._node, self._release = files, files.node, files.release
        self._plan = files.release.plan
        self.found = FoundSteps(files, wait)

    def steps_left(self, before: int | None = None) -> list[int]:
        """The steps that are still to be sent. Refuses if one that is mined stops the release."""
        self.catch_up(before)
        if any(mined.stops_the_release for mined in self.found.steps.values()):
            self.catch_up()  # the message has to name every step that is mined
        for _, mined in sorted(self.found.steps.items()):
            if mined.stops_the_release:
                nonce = self._node.ask(calls.nonce(self._plan.sender, None))
                outcome = self.found.unmatched[mined.step]
                raise stops.stopped_by(self._release, mined, outcome, nonce)
        indexes = range(len(self._plan.steps))[:before]
        return [index for index in indexes if index not in self.found.steps]

    def catch_up(self, before: int | None = None) -> None:
        """Enter all that the chain shows of the steps."""
        self.found.forget_if_reorged()
        self._files.reload()
        require_stopped_releases_unchanged(self._files)
        for name, creation in self._plan.contracts.items():
            if creation.step is None and not salted.find_contract(self.found, name):
                raise self._release.stale(f"{name} is no longer at {creation.address}")
        for index, planned in enumerate(self._plan.steps[:before]):
            if index in self.found.steps:
                continue
            if self._plan.salt:
                name = self._release.directory.name(planned.creates[0].address)
                salted.find_contract(self.found, name)
            elif not by_nonce.find_step(self.found, index):
                self._files.forget_steps_from(index)  # no later step can be mined either
                break

    def has_moved(self, index: int) -> bool:
        """Whether this step is no longer the one that is due. A pending rival is waited for."""
        sender, nonce = self._plan.sender, self._release.nonce_of(index)
        if self.found.forget_if_reorged():
            return True
        if not self._plan.salt and self._node.ask(calls.nonce(sender, None)) > nonce:
            flight = Flight(hash=UNKNOWN_HASH, sender=sender, nonce=nonce)
            if not by_nonce.is_spent(self.found, nonce):
                follow(self._node, flight, self.found.wait)
            if not by_nonce.is_spent(self.found, nonce):
                raise NotKnownYet(
                    f"a transaction with the nonce of {self._release.label(index)} is pending; "
                    "run this command again once it is mined",
                    verdict="pending",
                )
        self.catch_up()
        return index in self.found.steps

    def require_views_as_previewed(self) -> bool:
        """Once every step has run. False if the node no longer has the state that they left."""
        if self._plan.salt:
            return salted.require_views_as_previewed(self.found)
        read = self._files.read_views_again()
        if (log := self._files.log) and log.diverged_views:
            raise stops.views_differ(self._release, log.diverged_views, log.transactions[-1])
        return read

    def require_all_checked(self) -> None:
        """The last word on a release whose steps are all made."""
        views_read = self.require_views_as_previewed()
        if self.found.unmatched:
            index = min(self.found.unmatched)
            outcome = self.found.unmatched[index]
            raise NotKnownYet(
                f"{self._release.label(index)} is not checked: {outcome.finding.reason}; run this "
                "command again with such a node",
                verdict="not checked",
                transaction_hash=outcome.transaction_hash,
            )
        if not views_read:
            raise NotKnownYet(
                "the views that the preview shows are not checked, as the node no longer has the "
                "state that the last step left; run this command again with an archive node",
                verdict="not checked",
            )

    @contextmanager
    def explaining_stops(self) -> Iterator[None]:
        """An error also says what is mined, as a new preview of everything would repeat that."""
        try:
            yield
        except (Refused, NotKnownYet) as error:
            if not self.found.steps:
                raise
            mined = [self.found.steps[index] for index in sorted(self.found.steps)]
            raise stops.explained(error, self._files, mined, self.found.unmatched) from None
