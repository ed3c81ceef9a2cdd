"""The descriptions of work that every contender on a row is given alike."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]
Rows: TypeAlias = Any  # an Array or a SciPy CSR array
Options: TypeAlias = dict[str, object]  # names and values for miniml_options_set

# A job calls this with the seconds and the result of each turn. It returns when the next turn
# starts, or with False if there is none.
Turn: TypeAlias = Callable[[Any, Any], bool]

ROUNDS = 5  # turns that count for each contender, after one to warm up


class Layer(NamedTuple):
    weights: Array  # outputs x inputs
    biases: Array
    activation: str


@dataclass(frozen=True)
class Training:
    """Adam at a constant rate from given weights, on whole batches in the order of the rows.

    A classifier's loss is cross-entropy. Any other is half of a row's summed squares.
    """

    preset: str
    options: Options  # those that give miniml this network
    layers: list[Layer]
    x: Rows
    y: Array | None  # labels from 0, standardised targets, or None for an autoencoder
    batch: int
    rate: float = 1e-3


class Product(NamedTuple):
    """C = A B, where C is rows x columns. `transpose` is as in miniml_matrix_product."""

    rows: int
    columns: int
    depth: int
    transpose: int


class Table(NamedTuple):
    name: str
    numbers: Array  # NaN in a gap
    texts: Array  # "" in a gap
    y: Array  # int labels or float targets

    @property
    def preset(self) -> str:
        return "regressor" if self.y.dtype.kind == "f" else "classifier"


class TableFiles(NamedTuple):
    """CSV with a header, in which the target is last and only an empty cell is a gap."""

    name: str
    preset: str
    train: Path
    test: Path


class Footprint(NamedTuple):
    """What a fit made, and by how many bytes its process grew."""

    growth: int
    weights: int  # of one member's layers
    members: int
    curves: bool
    epochs: int


class Fold(NamedTuple):
    train: Array
    test: Array
    seed: int


def dense(rows: Rows) -> Array:
    return np.ascontiguousarray(rows if isinstance(rows, np.ndarray) else rows.toarray())


def verdict(preset: str, answers: Array, y: Array) -> tuple[float, float]:
    """Log loss and error rate, from probabilities and their right columns; or RMSE and NaN."""
    answers = np.asarray(answers, np.float64)
    if preset == "regressor":
        return float(np.sqrt(np.mean(np.square(answers.ravel() - y.ravel())))), float("nan")
    right = np.where(y < 0, 0, answers[np.arange(len(y)), y])  # -1: a class that training lacked
    return float(-np.log(np.maximum(right, 1e-15)).mean()), float(np.mean(answers.argmax(1) != y))


def timed(action: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def seconds_each(loop: Callable[[int], Any], at_least: float) -> float:
    """The time of one repeat within `loop(count)`, from a run that lasts long enough."""
    count = 1
    while (seconds := timed(lambda: loop(count))[0]) < at_least:  # noqa: B023
        count = max(count + 1, int(count * min(100, 1.3 * at_least / seconds)))
    return seconds / count


def take_turns(turn: Turn, action: Callable[[], Any], finish: Callable[[Any], Any]) -> None:
    """Times `action` in each turn. `finish` makes its result into the turn's, off the clock."""
    while True:
        seconds, result = timed(action)
        result = finish(result)
        if not turn(seconds, result):
            return


def score_folds(
    turn: Turn, turns: list[list[Fold]], fit: Callable[[Fold], tuple[float, float, float]]
) -> None:
    """`fit` gives a fold's seconds, score and loss.

    A turn gives its folds' mean seconds, and folds x (score, loss).
    """
    for folds in turns:
        results = np.array([fit(fold) for fold in folds])
        turn(results[:, 0].mean(), results[:, 1:])
