"""A Shiftora command as an Ape script, which can also take its node from `--network`."""

from typing import Any

import click

from shiftora.cli.main import VERBOSE, Reporting
from shiftora.errors import BadInput


def ape_script(command: click.Command) -> click.Command:
    def run(network: str | None, **options: Any) -> None:
        context = click.get_current_context()
        if network:
            options["rpc"] = _url_of(network, context)
        context.invoke(command, **options)

    option = click.Option(["--network"], help="An Ape network choice, in place of --rpc.")
    params = [*command.params, option, VERBOSE]
    return Reporting(None, callback=run, params=params, help=command.help)


def _url_of(network: str, context: click.Context) -> str | None:
    """Ape's own test chain has no URL; the embedded chain stands in for it."""
    from ape import networks
    from ape.exceptions import ApeException
    from ape.logging import LogLevel, logger

    logger.set_level(LogLevel.ERROR)  # Ape logs to standard output, and may name the URL
    try:
        provider = context.with_resource(networks.parse_network_choice(network))
    except ApeException as error:  # its text may hold the URL
        raise BadInput(f"Ape could not connect to that network ({type(error).__name__})") from None
    url: str | None = provider.http_uri
    return url
