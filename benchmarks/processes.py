"""Running other programs, and reading from /proc what they use."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from .measuring import Failed, require

ROOT = Path(__file__).parent.parent
GEMINI_MOCK = (sys.executable, "-m", "gemini_mock")
TIMEOUT = 300  # seconds, for anything that should take a few

_NOT_INHERITED = re.compile(r"GEMINI_.*|GOOGLE_.*|PYTEST_.*|.*_PROXY|PYTHONDONTWRITEBYTECODE", re.IGNORECASE)


def environment(**variables: str) -> dict[str, str]:
    """Without the user's keys and proxies, and able to import this package."""
    inherited = {name: value for name, value in os.environ.items() if not _NOT_INHERITED.fullmatch(name)}
    return {**inherited, "PYTHONPATH": str(ROOT), **variables}


def program(name: str, python: str | Path = sys.executable) -> list[str | Path]:
    return [python, "-m", f"benchmarks.programs.{name}"]


def tool(name: str) -> str:
    require(shutil.which(name), f"`{name}` is not on the PATH. Install it with your system's package manager.")
    return name


def output_of(*command: object, **options: Any) -> str:
    words = [str(word) for word in command]
    options.setdefault("env", environment())
    options.setdefault("timeout", TIMEOUT)
    try:
        done = subprocess.run(words, capture_output=True, text=True, **options)
    except subprocess.TimeoutExpired as error:
        raise Failed(str(error)) from None
    said = (done.stdout + done.stderr)[-2000:]
    require(done.returncode == 0, f"`{' '.join(words)}` exited with {done.returncode}:\n{said}")
    return done.stdout


def tail(log: Path) -> str:
    return log.read_text(errors="replace")[-2000:]


class Usage:
    """What a running process uses."""

    def __init__(self, pid: int) -> None:
        self._proc = Path("/proc", str(pid))

    def resident_mb(self) -> float:
        return self._memory("VmRSS")

    def peak_mb(self) -> float:
        return self._memory("VmHWM")

    def forget_peak(self) -> None:
        (self._proc / "clear_refs").write_text("5")

    def cpu_ms(self) -> float:
        user, system = (self._proc / "stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) * 1000 / os.sysconf("SC_CLK_TCK")

    def open_files(self) -> int:
        return len(list((self._proc / "fd").iterdir()))

    def _memory(self, field: str) -> float:
        found = re.search(rf"{field}:\s*(\d+) kB", (self._proc / "status").read_text())
        return int(found[1]) / 1024 if found else 0  # one that has exited has none


class Process(subprocess.Popen, Usage):
    """Its output goes to a file: a pipe that nobody reads would fill, and stop it."""

    def __init__(self, *command: object, log: Path) -> None:
        self.log = log
        with log.open("wb") as file:
            words = [str(word) for word in command]
            super().__init__(words, stdin=subprocess.DEVNULL, stdout=file, stderr=file, env=environment())
        Usage.__init__(self, self.pid)

    def __exit__(self, *_: object) -> None:
        self.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.wait(30)
        self.kill()
        self.wait()
