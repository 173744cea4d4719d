"""The flags of every command that opens practice games."""

import click

from shiftora.cli.options.paths import FOLDER
from shiftora.games.practice.transports import DEFAULT_TRANSPORT, TRANSPORTS

data_option = click.option(
    "--data",
    type=FOLDER,
    metavar="DIR",
    help="The folder of saved games. [default: SHIFTORA_HOME, or your user data folder]",
)
transport_option = click.option(
    "--transport",
    type=click.Choice(list(TRANSPORTS)),
    default=DEFAULT_TRANSPORT,
    show_default=True,
    help="What carries the cells' messages. SHIFTORA_BROKER names a rabbitmq or kafka broker.",
)
