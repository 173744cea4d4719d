"""An ordinary Ape script. All that it knows of Shiftora is that its sender is in ETH_FROM."""

import os

from ape import accounts, project

TOKENS = 10**18


def main() -> None:
    deployer, safe = accounts[os.environ["ETH_FROM"]], os.environ["SAFE"]

    token = deployer.deploy(project.Token, "Example", "EXM", deployer, 1_000_000 * TOKENS)
    vault = deployer.deploy(project.Vault, token, deployer)
    blueprint = deployer.declare(project.Pool).contract_address
    factory = deployer.deploy(project.PoolFactory, blueprint)
    for fee in (5, 30):
        factory.create_pool(token, fee, sender=deployer)

    vault.set_cap(500_000 * TOKENS, sender=deployer)
    token.approve(vault, 1_000 * TOKENS, sender=deployer)
    vault.deposit(1_000 * TOKENS, sender=deployer)
    vault.transfer_ownership(safe, sender=deployer)
