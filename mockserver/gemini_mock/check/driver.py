"""Running the driver once, and leaving nothing of it behind."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO

from ..bounded import MB

_MOST_OUTPUT = 32 * MB
_POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Ending:
    status: int | None  # None unless it exited by itself
    trouble: str = ""  # why it did not
    stdout: str = ""
    stderr: str = ""
    seconds: float = 0


def drive(
    command: Sequence[str], variables: Mapping[str, str], lines: Sequence[str], objection: Callable[[float], str]
) -> Ending:
    """`objection` is given the seconds so far, again and again. Any text that it returns ends the run."""
    # Files, since a pipe fills up, and stays open for as long as any child of the driver lives.
    with TemporaryFile() as stdout, TemporaryFile() as stderr:
        started = time.monotonic()
        try:
            process = subprocess.Popen(
                [shutil.which(command[0]) or command[0], *command[1:]],
                env={**os.environ, **variables},
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        except OSError as error:
            return Ending(None, f"The driver cannot start: {command[0]}: {error.strerror}.")
        trouble = ""
        try:
            assert process.stdin
            with suppress(OSError), process.stdin:  # it may have exited already
                process.stdin.write("".join(f"{line}\n" for line in lines).encode())
            while not trouble and process.poll() is None:
                time.sleep(_POLL_SECONDS)
                trouble = _flood(stdout, stderr) or objection(time.monotonic() - started)
        finally:
            _kill_family(process)
        status = None if trouble else process.returncode
        return Ending(status, trouble, _read(stdout), _read(stderr), time.monotonic() - started)


def _flood(*files: IO[bytes]) -> str:
    too_much = sum(os.fstat(file.fileno()).st_size for file in files) > _MOST_OUTPUT
    return f"The driver was stopped after printing more than {_MOST_OUTPUT // MB} MB." if too_much else ""


def _read(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(_MOST_OUTPUT).decode(errors="replace")


def _kill_family(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):  # macOS gives the second for a group that has exited
            os.killpg(process.pid, signal.SIGKILL)
    elif process.poll() is None:
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)
    process.wait()
