"""`gemini-mock show`."""

import click

import gemini_cassettes
from gemini_cassettes import Cassette

from ..engine.recordings import Recording, call_of
from ..protocol.apis import read_request
from ..protocol.steps import Step
from ..terminal import printable
from ..transcript import lines
from .serving import styled

_COLOURS = {
    "user": "cyan",
    "model": "green",
    "thought": "magenta",
    "call": "yellow",
    "result": "yellow",
    "error": "red",
}
_LABEL_WIDTH = 10


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
def show(paths: tuple[str, ...]) -> None:
    """Print cassettes as conversations."""
    for loaded in gemini_cassettes.load(paths):
        kind = f"{loaded.format}, {len(loaded.exchanges)} exchange(s)" if isinstance(loaded, Cassette) else "a script"
        click.echo(styled(printable(f"{loaded.path} ({kind})"), "bright_white"))
        if isinstance(loaded, Cassette):
            _show_cassette(loaded)
        click.echo()


def _show_cassette(cassette: Cassette) -> None:
    earlier: list[Step] = []
    for exchange in cassette.exchanges:
        request = read_request(call_of(exchange))
        route = request.route
        heading = f"{route.api} {request.model}" if route.action == "generate" else f"{route.action} {route.name}"
        heading += ", streamed" * (request.form != "unary") + ", request accepted later" * (
            "accepted" in exchange.notes
        )
        output = ["", styled(printable(f"{exchange.index + 1}. {heading.removeprefix('other ')}"), "blue")]
        for label, text in lines(Recording(exchange, request, b""), request, _already_shown(earlier, request.steps)):
            indented = printable(text).replace("\n", "\n" + " " * (_LABEL_WIDTH + 4))
            output.append(
                f"   {styled(printable(label).ljust(_LABEL_WIDTH), _COLOURS.get(label, 'bright_black'))} {indented}"
            )
        click.echo("\n".join(output))
        earlier = request.steps


def _already_shown(earlier: list[Step], steps: list[Step]) -> int:
    """How many steps repeat the previous request and the reply to it."""
    at = len(earlier)
    if not earlier or len(steps) <= at or steps[:at] != earlier:
        return 0
    while at < len(steps) and steps[at].role == "model":
        at += 1
    return at
