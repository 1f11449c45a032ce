"""Puts off loading a bundle of root certificates until a context needs it.

A new `genai.Client` spends nineteen twentieths of its time on bundles that a call to the mock never needs. A context
that does shake hands first loads the very bytes that it was given. The first use of each bundle is not put off, so a
bad file raises where it always did.
"""

import os
import ssl
import threading
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import gemini_mock

from .patches import Original, Patches

_SMALLEST_BUNDLE = 32_000  # bytes; a file with a few certificates loads at once anyway
# Every handshake starts in one of the first two, which `SSLSocket` and `SSLObject` call. The others read the store.
_NEED_CERTIFICATES = ("_wrap_socket", "_wrap_bio", "get_ca_certs", "cert_store_stats")


class _Bundle(NamedTuple):
    """A file that has loaded without an error."""

    stamps: "gemini_mock.Stamps"
    content: bytes


_bundles: dict[str, _Bundle] = {}  # by path


def put_off_loading(patches: Patches) -> None:
    patches.wrap(ssl.SSLContext, "load_verify_locations", _load_later)


def _load_later(
    load: Original, context: ssl.SSLContext, cafile: Any = None, capath: Any = None, cadata: Any = None
) -> None:
    if not (isinstance(cafile, str | os.PathLike) and _can_wait(context)):
        load(context, cafile, capath, cadata)
        return
    path = os.fsdecode(cafile)
    bundle = _bundles.get(path)
    if bundle and bundle.stamps.are_unchanged():
        if capath is not None or cadata is not None:
            load(context, None, capath, cadata)
        _PendingBundle(context, bundle.content, load)
        return
    stamps = gemini_mock.Stamps()
    stamps.take([path])
    load(context, cafile, capath, cadata)
    if Path(path).stat().st_size >= _SMALLEST_BUNDLE:
        _bundles[path] = _Bundle(stamps, Path(path).read_bytes())


def _can_wait(context: ssl.SSLContext) -> bool:
    """Only a plain client's context, with no bundle waiting yet. A subclass may use its store in ways of its own."""
    if type(context).__module__ != "ssl" or context.protocol != ssl.PROTOCOL_TLS_CLIENT:
        return False
    return vars(context).keys().isdisjoint(_NEED_CERTIFICATES)


class _PendingBundle:
    """It hangs on the context itself, since a client may be used long after the test that built it."""

    def __init__(self, context: ssl.SSLContext, bundle: bytes, load: Original) -> None:
        self._context, self._bundle, self._load = context, bundle, load
        self._lock = threading.Lock()
        self._is_loaded = False
        for name in _NEED_CERTIFICATES:
            setattr(context, name, partial(self._load_and_call, name))

    def _load_and_call(self, name: str, *arguments: Any, **keywords: Any) -> Any:
        with self._lock:
            if not self._is_loaded:
                self._load_bundle()
        return getattr(self._context, name)(*arguments, **keywords)

    def _load_bundle(self) -> None:
        # From a copy, since the file may have changed. `cadata` would not do, as it drops revocation lists.
        with TemporaryDirectory(prefix="gemini-mock-") as folder:
            copy = Path(folder, "bundle.pem")
            copy.write_bytes(self._bundle)
            self._load(self._context, copy)
        self._is_loaded = True
        for name in _NEED_CERTIFICATES:
            delattr(self._context, name)
