"""`shiftora preview`."""

import json
import re
import shlex
from pathlib import Path
from typing import Any

import click

from shiftora.cli.options import network as options
from shiftora.cli.options.writing import address_book_option
from shiftora.cli.views.markdown import markdown_of
from shiftora.cli.views.plan import show_plan
from shiftora.cli.views.terminal import json_option, out, print_json, say
from shiftora.errors import BadInput
from shiftora.evidence.document import read_json
from shiftora.evidence.labels import Label
from shiftora.rpc.fees import FeeChoice
from shiftora.workflows import previewing
from shiftora.workflows.predict.cautions import cautions_of
from shiftora.workflows.predict.prediction import Choices
from shiftora.workflows.send.release import manifest_for
from shiftora.workflows.store.documents import reserve_markdown, save_markdown


def _salt(_ctx: click.Context, _param: click.Parameter, text: str | None) -> str | None:
    if text is None:
        return None
    digits = text.strip().lower().removeprefix("0x")
    if not re.fullmatch("[0-9a-f]{1,64}", digits):
        raise BadInput("--salt is up to 64 hex digits, such as 0x01")
    return f"0x{digits:0>64}"


def _arguments(_ctx: click.Context, _param: click.Parameter, text: str) -> dict[str, list[Any]]:
    form = """--args is a list for each contract, such as '{"Counter": [5, "text"]}'"""
    try:
        read_json(text.encode(errors="surrogatepass"))
    except BadInput as error:
        raise BadInput(f"{form}, but {error}") from None
    arguments: dict[str, Any] = json.loads(text, parse_float=str)  # a float would round 1.1e24
    if not all(isinstance(values, list) for values in arguments.values()):
        raise BadInput(form)
    return arguments


@click.command()
@click.argument("contracts", metavar="[CONTRACT]...", nargs=-1)
@click.option(
    "--args",
    "arguments",
    default="{}",
    callback=_arguments,
    metavar="JSON",
    help='Constructor arguments, as {"Name": [...]}.',
)
@click.option(
    "--salt",
    callback=_salt,
    metavar="HEX",
    help="Deploy through the standard CREATE2 factory, for one address on every chain.",
)
@click.option(
    "--run", "command", metavar="COMMAND", help="A deploy script, to run on a private fork."
)
@click.option(
    "--transactions",
    "listed",
    type=options.PATH,
    metavar="FILE",
    help="Steps from `export`, a Safe's batch or forge's dry run; or a stopped release's preview.",
)
@click.option(
    "--timeout",
    type=click.IntRange(1, 86_400),
    default=600,
    show_default=True,
    metavar="SECONDS",
    help="How long the script may run.",
)
@click.option(
    "--env",
    "passed_on",
    multiple=True,
    metavar="NAME",
    help="A variable that the script gets although it is named like a secret, with a word such as "
    "KEY, TOKEN, PASSWORD or MNEMONIC. It may be repeated.",
)
@click.option(
    "--against",
    type=options.PATH,
    metavar="PREVIEW",
    help="Write nothing, and fail unless the steps and their effects are still this preview's.",
)
@click.option(
    "--artifacts",
    multiple=True,
    type=options.PATH,
    metavar="PATH",
    help="Compiled contracts that are not in their tool's usual place. It may be repeated.",
)
@address_book_option
@click.option("--strict", is_flag=True, help="Fail if the preview has any caution.")
@options.rpc_option
@options.deployment_option
@options.sender_option("Who would deploy. [default on a development chain: dev0]")
@options.out_option("FILE", "[default: deployments/preview-CHAIN.json]")
@options.markdown_option
@options.vary_option
@options.fee_options
@json_option
def preview(
    contracts: tuple[str, ...],
    arguments: dict[str, list[Any]],
    salt: str | None,
    command: str | None,
    listed: Path | None,
    timeout: int,
    passed_on: tuple[str, ...],
    against: Path | None,
    artifacts: tuple[Path, ...],
    book: dict[str, Label],
    strict: bool,
    rpc: str | None,
    manifest: Path | None,
    sender: str | None,
    path: Path | None,
    markdown: Path | None,
    vary: tuple[str, ...],
    fees: FeeChoice,
    as_json: bool,
) -> None:
    """Show what a release would do. It has no signer and only reads.

    With --run, the steps are those that your script sends to a private fork, named by ETH_RPC_URL
    and APE_FOUNDRY_HOST, as the account ETH_FROM. Shiftora cannot stop a script from using a node
    and a key of its own. With --deployment, the release adds to that manifest.

    Otherwise each CONTRACT is deployed: a packaged name, a .vy file, or the name of one of this
    project's. SOURCE:NAME picks one of two with a name. With none, it previews the packaged ones.
    With no node, it previews for an ephemeral chain.
    """
    if sum((command is not None, listed is not None, bool(contracts or arguments or salt))) > 1:
        raise BadInput(
            "pass only one of --run, --transactions, and contracts with --args or --salt"
        )
    if against and (path or markdown or (command is None and listed is None)):
        raise BadInput("--against goes with --run or --transactions, and writes no file")
    if markdown:
        reserve_markdown(markdown)
    warnings: list[str] = []
    job = previewing.PreviewJob(
        rpc,
        sender,
        manifest,
        path,
        Choices(fees, warnings.append, vary=vary, book=book, artifacts=artifacts),
        against,
    )
    if command is not None:
        made = job.of_script(command, timeout, passed_on)
    else:
        made = job.of_file(listed) if listed else job.of_contracts(contracts, arguments, salt)
    release, saved = made.release, made.path
    if markdown:
        save_markdown(markdown_of(release), markdown)
    cautions = list(dict.fromkeys([*cautions_of(release), *made.new_cautions]))
    if as_json:
        print_json(release.plan.as_json() | release.summary | {"cautions": cautions})
    elif not against:
        show_plan(out, release, made.host)
    for warning in warnings + (cautions if as_json or against else []):
        say(f"Warning: {warning}")
    if against:
        say(f"The steps and their effects are still those of {saved}, {release.digest}")
    elif release.plan.sender_is_contract:
        export = shlex.join(["shiftora", "export", str(saved), "--format", "safe"])
        say(f"Saved {saved}. For Safe's Transaction Builder: {export} --out batch.json")
    else:
        deploy = ["shiftora", "deploy", str(saved)]
        if manifest and manifest_for(release.plan, manifest) == manifest:
            deploy += ["--deployment", str(manifest)]
        say(f"Saved {saved}. To deploy it: {shlex.join(deploy)} --authorize DIGEST")
    if strict and cautions:
        say(f"error: --strict allows no caution, and the preview has {len(cautions)}")
        click.get_current_context().exit(1)
