"""The deployment that a server was started with, and what the page may know about it."""

import secrets
from dataclasses import dataclass, field, replace
from typing import Annotated, Self

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, Field

from shiftora.devnode.accounts import DEVELOPMENT_ACCOUNTS
from shiftora.evidence.document import digest_of
from shiftora.games.chain.deployed import games_of, others_of
from shiftora.games.web.routes.chain.scans import Scans
from shiftora.rpc.node import Node
from shiftora.rpc.signers import Signer
from shiftora.workflows.deployment import Deployment


class Contract(BaseModel):
    name: str
    address: str


class Description(BaseModel):
    id: str = Field(description="Tells this deployment from others that the same port has served.")
    chain_id: int
    network: str
    contracts: dict[str, Contract] = Field(description="By game.")
    others: list[str] = Field(description="The manifest's contracts that are no game.")
    development_account: str | None


@dataclass(frozen=True)
class Site:
    deployment: Deployment
    description: Description
    developer: Signer | None
    """Only on the local chain. No other signer ever lives in the server."""
    scans: Scans = field(default_factory=Scans)

    @classmethod
    def of(cls, deployment: Deployment, local: bool = False) -> Self:
        """Asks the node nothing, so that practice works while it is down."""
        manifest, developer = deployment.manifest, DEVELOPMENT_ACCOUNTS[0]
        description = Description(
            # Every local chain has the same manifest, and none remembers the one before.
            id=secrets.token_hex(8) if local else digest_of(manifest.as_json())[2:18],
            chain_id=manifest.chain_id,
            network=f"Local chain ({manifest.chain_id})" if local else f"chain {manifest.chain_id}",
            contracts={
                game.name: Contract(name=game.contract, address=address)
                for address, game in games_of(deployment.contracts).items()
            },
            others=others_of(deployment.contracts),
            development_account=developer.address if local else None,
        )
        unnamed = replace(deployment, node=_unnamed(deployment.node))
        return cls(unnamed, description, Signer(developer.key) if local else None)


def _unnamed(node: Node) -> Node:
    """The same node, whose errors do not even give its host: they are shown on the page."""
    name = node.host.rpartition(":")[0] or node.host

    def redact(text: str) -> str:
        return node.redact(text).replace(node.host, "<host>").replace(name, "<host>")

    return replace(node, host="the server's RPC URL", redact=redact)


async def _site(request: Request) -> Site | None:
    site: Site | None = request.app.state.site
    return site


Served = Annotated[Site, Depends(_site)]
MaybeServed = Annotated[Site | None, Depends(_site)]

router = APIRouter(tags=["chain"])


@router.get("/deployment")
async def get_deployment(site: MaybeServed) -> Description | None:
    """Null if the server was started without one; then there are no routes under /chain."""
    return site.description if site else None
