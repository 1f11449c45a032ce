"""The `gemini-mock` command, which on SIGUSR1 writes how many tasks it has to the file in the first argument."""

import asyncio
import gc
import signal
import sys
from pathlib import Path

from gemini_mock.cli import main

report = Path(sys.argv.pop(1))


def count_tasks(*_: object) -> None:
    count = sum(isinstance(each, asyncio.Task) and not each.done() for each in gc.get_objects())
    draft = report.with_suffix(".draft")
    draft.write_text(str(count))
    draft.replace(report)


signal.signal(signal.SIGUSR1, count_tasks)
main()
