"""`gemini-mock schema`."""

import click
import orjson

from ..scripts.schema import json_schema


@click.command()
def schema() -> None:
    """Print the JSON Schema of scripts, for editors."""
    click.echo(orjson.dumps(json_schema(), option=orjson.OPT_INDENT_2))
