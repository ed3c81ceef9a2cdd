"""One row's anomaly score, in the C loops of drivers/."""

from pathlib import Path

import numpy as np

from binding import call
from contenders.native import aligned, bind, load, time_calls
from work import Array, Turn

BLOCK = 64  # as in drivers/neighbours.c


def detector(turn: Turn, driver: Path, path: Path, x: Array) -> None:
    model, errors = load(path, 1), np.zeros(len(x), np.float32)
    scratch = np.empty(call("model_scratch_size", model), np.uint8)
    loop = bind(driver, "score_rows", len(x), aligned(x), errors, model, scratch)
    time_calls(turn, loop, len(x), errors)


def neighbours(turn: Turn, driver: Path, train: Array, x: Array) -> None:
    """`train` is a whole number of blocks."""
    blocks = aligned(train.reshape(-1, BLOCK, train.shape[1]).transpose(0, 2, 1))
    squares = np.zeros(len(x), np.float32)
    loop = bind(driver, "search_rows", len(x), aligned(x), squares, blocks, len(blocks), x.shape[1])
    time_calls(turn, loop, len(x), squares)
