"""`gemini-mock serve`."""

import gc
import signal
import sys
import threading
from typing import Any

import click

from .serving import open_server, say, say_what_was_saved, serving_options


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--port", default=8765, type=click.IntRange(0, 65535), show_default=True, help="0 picks a free port.")
@serving_options
def serve(paths: tuple[str, ...], verbose: bool, **options: Any) -> None:
    """Serve cassettes and scripts.

    Each PATH is a file or a folder. With no PATH, serves the bundled library and gives any other prompt a plainly
    synthetic reply. The first line on standard output is the base URL. With --tls, the second is the
    file with the certificate that clients must trust.
    """
    stopping = threading.Event()
    server = open_server(paths, verbose or sys.stderr.isatty(), **options)
    gc.freeze()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    with server:
        click.echo(server.url)
        if options["tls"]:
            click.echo(server.ca_file)
        for notice in server.notices:
            say(notice, "yellow")
        while not stopping.wait(0.5):  # Windows delivers no signal during an endless wait
            pass
        for problem in server.unrecorded:
            say(f"gemini-mock: {problem}", "yellow")
        say_what_was_saved(server.finish())
