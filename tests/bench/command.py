"""Runs the miniml command, from start to exit."""

import subprocess
from pathlib import Path
from typing import NamedTuple

import places
from work import timed


class Cost(NamedTuple):
    seconds: float
    peak: int  # resident bytes


def run(folder: str, line: str) -> Cost:
    """It goes through GNU time, since a direct child would report this process's own peak."""
    words = ["/usr/bin/time", "-o", "peak", "-f", "%M", str(places.COMMAND), *line.split()]
    seconds, done = timed(lambda: subprocess.run(words, cwd=folder, capture_output=True))
    if done.returncode:
        raise RuntimeError(done.stderr.decode())
    return Cost(seconds, 1024 * int(Path(folder, "peak").read_text()))
