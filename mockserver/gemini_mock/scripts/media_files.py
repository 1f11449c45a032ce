"""Reads the files that a script's `media` name by `path`, once, when the script is loaded."""

from base64 import b64encode
from pathlib import Path

from gemini_cassettes import MB

from ..errors import MockError
from ..protocol.wire import as_list
from .schema import Media, ScriptedReply

MOST_BYTES = 20 * MB

# The standard library's table differs from one machine to the next, and a reply must not.
_MIME_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".webp": "image/webp",
    ".gif": "image/gif",
    ".wav": "audio/wav",
    ".mp3": "audio/mpeg",
    ".mp4": "video/mp4",
    ".pdf": "application/pdf",
}


class MediaFiles:
    """The files of one script. With no `folder` to start from, as on a control route, none may be read."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._read: dict[Path, str] = {}  # so that a file which many replies name is held once

    @property
    def paths(self) -> list[Path]:
        return list(self._read)

    def fill_in(self, entry: ScriptedReply, source: str) -> None:
        """Give each of the reply's media its `data` and `mime_type`."""
        for piece in [*entry.media, *as_list(entry.thought)]:
            if isinstance(piece, Media) and piece.path:
                try:
                    self._fill_in(piece)
                except ValueError as error:
                    raise MockError(f"{source}: the media file {piece.path!r} {error}") from None
        for candidate in entry.candidates:
            self.fill_in(candidate, source)

    def _fill_in(self, media: Media) -> None:
        if self._folder is None:
            raise ValueError("is not read, since a control route never reads a file. Send its `data`, in base64.")
        path = self._folder / media.path
        if path not in self._read:
            self._read[path] = b64encode(_content(path)).decode()
        media.data = self._read[path]
        media.mime_type = media.mime_type or _MIME_TYPES.get(path.suffix.lower(), "")
        if not media.mime_type:
            raise ValueError("has no extension that we know, so give its `mime_type`.")
        media.path = ""


def _content(path: Path) -> bytes:
    try:
        if not path.is_file():  # reading a pipe or a device might never end
            raise ValueError(f"was not found: there is no file at {str(path.absolute())!r}.")
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise ValueError(f"cannot be read: {error.strerror}.") from None
    if len(content) > MOST_BYTES:
        raise ValueError(f"is larger than the limit of {MOST_BYTES // MB} MB.")
    return content
