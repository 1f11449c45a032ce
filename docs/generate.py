"""Writes the parts of the manual that come from the code. `make docs` runs it, and a test checks its tables."""

import io
import os
import re
import tempfile
from contextlib import chdir, suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

import orjson
from rich.console import Console

from gemini_mock import MockServer
from gemini_mock.protocol.apis import CODECS
from gemini_mock.protocol.faults import FAULTS
from gemini_mock.protocol.variants import VARIANTS
from gemini_mock.rules import RULES
from gemini_mock.scripts.schema import json_schema

DOCS = Path(__file__).parent
API_NAMES = {"generateContent": "generateContent", "interactions": "Interactions", "openai": "OpenAI"}


def _apis(apis):
    return "All" if len(apis) == len(CODECS) else ", ".join(API_NAMES[api] for api in apis)


def _table(heading, rows):
    return "\n".join(
        [f"| {' | '.join(heading)} |", "|---" * len(heading) + "|", *(f"| {' | '.join(row)} |" for row in rows)]
    )


def _tables():
    rules = [
        (f"`{rule.id}`", "Warns" if rule.warns else "Refuses", _apis(rule.apis), rule.summary, rule.evidence)
        for rule in RULES.values()
    ]
    variants = [
        (
            f"`{each.name}`",
            _apis(each.apis) + ("" if "unary" in each.forms else "; streams"),
            each.summary,
            each.evidence,
        )
        for each in VARIANTS.values()
    ]
    return {
        "rules": _table(("Id", "Does", "APIs", "When", "Evidence"), rules),
        "variants": _table(("Name", "Applies to", "What changes", "Evidence"), variants),
        "faults": _table(("Name", "What happens"), [(f"`{name}`", fault.summary) for name, fault in FAULTS.items()]),
    }


def generated():
    """What each generated file should hold."""
    tables = _tables()
    marked = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
    files = {
        path: marked.sub(lambda found: f"{found[1]}{tables[found[2]]}\n{found[3]}", path.read_text(encoding="utf-8"))
        for path in (DOCS / "rules.md", DOCS / "variants.md")
    }
    schema = orjson.dumps(json_schema(), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
    return {**files, DOCS / "script.schema.json": schema.decode()}


def _ask(server, prompt, level):
    body = {
        "contents": [{"parts": [{"text": prompt}]}],
        "generationConfig": {"thinkingConfig": {"thinkingLevel": level}},
    }
    with suppress(HTTPError):
        urlopen(f"{server.url}/v1/models/gemini-3.8-flash:generateContent", orjson.dumps(body)).read()


def picture():
    """The log of a hit, a miss and a refusal, from a real run."""
    console = Console(record=True, width=124, file=io.StringIO(), markup=False, highlight=False)
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        MockServer(bundled=True) as stand_in,
        MockServer() as server,
    ):
        server.load("weather.yaml", record="once", upstream=stand_in.url)
        _ask(server, "What is the weather in Oslo?", "low")
        server.load("weather.yaml")
        for prompt, level in (("Oslo", "low"), ("Bergen", "high"), ("Oslo", "minimal")):
            _ask(server, f"What is the weather in {prompt}?", level)
        for entry in server.requests:
            heading, *details = entry.report().split("\n")
            console.print(heading, style="bright_red" if details else "")
            for line in details:
                console.print(line)
    svg = console.export_svg(title="gemini-mock serve weather.yaml", unique_id="log")
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
    return re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL)  # the picture fetches nothing


if __name__ == "__main__":
    os.environ["no_proxy"] = "127.0.0.1"
    for path, text in {**generated(), DOCS / "miss.svg": picture()}.items():
        path.write_text(text, encoding="utf-8")
