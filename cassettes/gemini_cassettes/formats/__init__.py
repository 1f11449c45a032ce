"""The formats that we read. To add one, write its module and list it here.

`httprr` is not in the list, since its files are not JSON or YAML. They are told apart before any parsing.
"""

from typing import Any

from . import go_vcr, google_test_server, har, ruby_vcr, vcrpy
from .common import Format

# The first three share the key `interactions`; vcrpy takes what the other two do not recognize.
FORMATS = (google_test_server.FORMAT, go_vcr.FORMAT, vcrpy.FORMAT, ruby_vcr.FORMAT, har.FORMAT)


def format_of(document: Any) -> Format | None:
    if not isinstance(document, dict):
        return None
    for format in FORMATS:
        if format.keys[0] in document and format.recognizes(document):
            return format
    return None
