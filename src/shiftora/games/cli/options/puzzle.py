"""Options shared by the commands that take a puzzle."""

import click

index_option = click.option(
    "--index",
    type=click.IntRange(min=1),
    metavar="N",
    help="Which puzzle of a collection, counting from 1.",
)
