import signal
import sys
import time

import click

from tests.tools.broker import BROKERS, throwaway_broker


@click.command()
@click.argument("name", type=click.Choice(list(BROKERS)), default="rabbitmq")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help="0 picks a free one. [default: 5552 for rabbitmq, 9092 for kafka]",
)
def run(name: str, port: int | None) -> None:
    """Run a throwaway broker on loopback until interrupted. The default is rabbitmq."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit())
    kind = BROKERS[name]
    click.echo(f"Starting {kind.title}", err=True)
    with throwaway_broker(name, kind.default_port if port is None else port) as broker:
        click.echo(f"SHIFTORA_BROKER={broker.url}")
        click.echo("Ready (Ctrl-C stops it)", err=True)
        while broker.running:
            time.sleep(1)
    raise click.ClickException(f"{kind.title} stopped")


if __name__ == "__main__":
    run(prog_name="python -m tests.tools.broker")
