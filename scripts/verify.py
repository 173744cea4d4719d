"""`ape run verify`: check a record, a manifest or a transaction."""

from scripts._ape import ape_script
from shiftora.cli.commands.verify import verify

cli = ape_script(verify)
