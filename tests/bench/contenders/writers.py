"""Writing a matrix as CSV. A turn gives the file's last row."""

import os
from pathlib import Path

import numpy as np

import miniml
from binding import call
from work import Array, Turn, take_turns


def last_row(path: Path) -> Array:
    return np.array(path.read_bytes().rsplit(b"\n", 2)[-2].split(b","), np.float32)


def ours(turn: Turn, path: Path, cells: Array) -> None:
    matrix = miniml.view(cells)
    take_turns(turn, lambda: call("matrix_write", matrix, str(path)), lambda _: last_row(path))


def arrow(turn: Turn, path: Path, cells: Array) -> None:
    """The table is made beforehand, in pyarrow's own layout."""
    import pyarrow.csv  # only one of the environments has it

    table = pyarrow.table({str(index): column for index, column in enumerate(cells.T.copy())})

    def write() -> None:
        pyarrow.csv.write_csv(table, path)
        with path.open("rb") as file:
            os.fsync(file.fileno())

    take_turns(turn, write, lambda _: last_row(path))
