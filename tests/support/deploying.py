"""A preview on a test network, and each way to deploy it."""

import json

from shiftora.rpc.flight import Wait
from shiftora.rpc.node import Node
from shiftora.workflows.check.release.files import ReleaseFiles
from shiftora.workflows.check.release.sent_elsewhere import finish_with
from shiftora.workflows.predict.opening import open_file
from tests.support.network import WALLET


class Previewed:
    def __init__(self, net, *args, sender=WALLET.address, name="preview.json"):
        self.net, self.path = net, net.folder / name
        self.run = net.run("preview", *args, "--sender", sender, "--out", self.path)
        assert self.run.status == 0, self.run.err

    @classmethod
    def at(cls, net, name="preview.json"):
        """One that was made earlier."""
        previewed = cls.__new__(cls)
        previewed.net, previewed.path = net, net.folder / name
        return previewed

    @property
    def fields(self):
        return json.loads(self.path.read_text())

    @property
    def release(self):
        return open_file(self.path)

    @property
    def transactions(self):
        release = self.release
        names = (release.directory.name(step.contract) for step in release.plan.steps)
        return dict(zip(names, release.transactions(), strict=True))

    def deploy(self, *flags):
        signer = [] if "--signed" in flags else self.net.signer
        command = ["deploy", self.path, "--authorize", self.fields["digest"]]
        return self.net.run(*command, "--out", self.net.manifest, *signer, *flags)

    def deployed(self, *flags):
        run = self.deploy(*flags)
        assert run.status == 0, run.err
        return run.json

    def refused(self, *flags):
        """The message of a `deploy` that sends nothing."""
        sent = self.net.broadcasts
        run = self.deploy(*flags)
        assert (run.status, self.net.broadcasts) == (1, sent), run.err
        return run.err

    def against(self, *hashes):
        files = ReleaseFiles(Node.at(self.net.proxy.url), self.release, self.net.manifest)
        finish_with(files, hashes, Wait(timeout=0))
        return files.manifest


def journal_entries(home):
    journals = (json.loads(path.read_text()) for path in home.glob("journal/*.json"))
    return [entry for journal in journals for entry in journal["entries"]]
