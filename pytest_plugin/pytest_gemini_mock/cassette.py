"""One test's use of its cassette. A recording goes to a draft, which replaces the cassette if the test passes."""

import os
import shutil
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import gemini_cassettes
from gemini_cassettes import Cassette, CassetteError

from .naming import short_hash

_EMPTY_JSON = b'{"interactions": [], "version": 1}\n'

_RECORD, _ADD, _ACCEPT = "--gemini-record=once", "--gemini-record=new_episodes", "--gemini-accept"
_HINTS = {
    _RECORD: f"Record {{cassette}} with {_RECORD}, or script a reply with gemini_mock.reply(...).",
    _ADD: (
        f"This test's cassette is {{cassette}}. Add to it with {_ADD}, start again with --gemini-record=rewrite,"
        f" or keep its replies for the new requests with {_ACCEPT}."
    ),
    _ACCEPT: f"A failed run left its recording in {{draft}}. Replay it, and keep it if it passes, with {_ACCEPT}.",
}


@cache
def can_record_into(path: Path) -> bool:
    """False for a folder, a script, or a cassette in a format that we only read."""
    if not _has_content(path):
        return True
    try:
        return path.is_file() and all(
            isinstance(loaded, Cassette) and loaded.format == "vcrpy" for loaded in gemini_cassettes.load([path])
        )
    except CassetteError:
        return False  # loading it for the test will say why


def _has_content(path: Path) -> bool:
    try:
        return path.stat().st_size > 0 or path.is_dir()
    except OSError:
        return False


class CassetteUse:
    """`scratch` is a folder that the run's processes share, for locks and for notes of what they have recorded."""

    def __init__(self, path: Path, test_id: str, scratch: Path) -> None:
        self.path = path
        self.draft = path.parent / (path.name.removesuffix(".yaml") + ".unaccepted.yaml")
        self.recording = False
        self.new_folders: list[Path] = []
        self._test_id, self._scratch = test_id, scratch
        self._accepting = False
        self._earlier_draft: bytes | None = None
        self._locks = ExitStack()

    def open(self, mode: str, accept: bool) -> list[Path]:
        """The file for the server, if there is one. With `recording` set, the server must add to it."""
        if mode == "none" and not accept:
            return self._if_present(self.path)
        self._lock()
        gemini_cassettes.recover(self.draft)
        if accept:
            self._accepting = _has_content(self.draft)
            return self._if_present(self.draft if self._accepting else self.path)
        if self._note("recorded", self._test_id).exists():  # by another variant of this test
            return self._if_present(self.draft) or self._if_present(self.path)
        if self._note("written").exists():  # by another test that shares it, whose exchanges must stay
            mode = "new_episodes"
        if mode == "once" and _has_content(self.path):
            self._locks.close()
            return [self.path]
        self._start_draft(keep=mode == "new_episodes")
        return [self.draft]

    def close(self, *, passed: bool, recorded: bool) -> bool:
        """Whether the draft became the cassette."""
        with self._locks:
            if self.recording and not recorded:
                self._write_draft(self._earlier_draft)
            if recorded:
                self._note("recorded", self._test_id).touch()
            if not (passed and (recorded or self._accepting)):
                return False
            target = self.path.resolve()  # a link stays a link
            if target.exists():
                shutil.copymode(target, self.draft)
            shutil.move(self.draft, target)
            self._note("written").touch()
            return True

    def next_flag(self) -> str:
        """What is most likely to mend a miss."""
        if _has_content(self.draft) and not (self.recording or self._accepting):
            return _ACCEPT
        return _ADD if _has_content(self.path) else _RECORD

    def hint(self) -> str:
        """The last line of a miss."""
        return _HINTS[self.next_flag()].format(cassette=self.path, draft=self.draft)

    def _start_draft(self, keep: bool) -> None:
        if self.path.exists() and not (can_record_into(self.path) and os.access(self.path, os.W_OK)):
            raise CassetteError(f"{self.path}: only a writable vcrpy cassette can be recorded into")
        self.new_folders = [folder for folder in self.draft.parents if not folder.exists()]
        self.draft.parent.mkdir(parents=True, exist_ok=True)
        self._earlier_draft = self.draft.read_bytes() if self.draft.exists() else None
        self.recording = True
        if keep and _has_content(self.path):
            self._write_draft(self.path.read_bytes())
        else:  # the recorder keeps to the syntax that it finds, and the draft's own name would mean YAML
            self._write_draft(_EMPTY_JSON if self.path.suffix.lower() == ".json" else None)

    def _write_draft(self, content: bytes | None) -> None:
        if content is None:
            self.draft.unlink(missing_ok=True)
        else:
            self.draft.write_bytes(content)

    def _lock(self) -> None:
        """Under xdist, tests that share a cassette take turns."""
        from filelock import FileLock

        self._scratch.mkdir(mode=0o700, exist_ok=True)
        self._locks.enter_context(FileLock(self._note("lock")))

    def _note(self, role: str, test_id: str = "") -> Path:
        return self._scratch / f"{short_hash(f'{self.path.resolve()} {test_id}')}.{role}"

    @staticmethod
    def _if_present(path: Path) -> list[Path]:
        return [path] if _has_content(path) else []
