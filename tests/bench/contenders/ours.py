"""miniml's side of the rows that train, read or measure memory."""

import ctypes
import re
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import miniml
import places
from binding import call, struct
from miniml import Dataset, Handle, Model
from work import (
    ROUNDS,
    Array,
    Fold,
    Footprint,
    Options,
    Rows,
    Table,
    TableFiles,
    Training,
    Turn,
    score_folds,
    seconds_each,
    take_turns,
    timed,
    verdict,
)

# What leaves plain Adam at a constant rate, which any peer can match step for step.
PLAIN: Options = {
    "scale": "none",
    "schedule": "constant",
    "momentum": 0.9,
    "shuffle": 0,
    "warm_start": 1,
    **dict.fromkeys(("l2", "weight_decay", "dropout", "masking_noise", "gaussian_noise"), 0),
    "validation": 0,
}


def epochs(
    turn: Turn,
    preset: str,
    options: Options,
    dataset: tuple[Rows, Array | None],
    start: Callable[[Model, Dataset], None] | None = None,
    rounds: int = ROUNDS,
) -> None:
    """One fit. Its first epoch is the warm-up, and the others are dealt evenly into turns.

    A turn gives the mean time from one epoch's end to the next, and its last epoch's loss.
    """
    began, first = time.perf_counter(), 0

    def on_epoch(progress: Any) -> None:
        nonlocal began, first
        seconds = time.perf_counter() - began
        if progress.epoch in [
            1 + (progress.epoch_count - 1) * n // rounds for n in range(rounds + 1)
        ]:
            turn(seconds / (progress.epoch - first), progress.loss)
            began, first = time.perf_counter(), progress.epoch

    model, rows = Model(preset, options, on_epoch), Dataset(*dataset)
    if start:
        start(model, rows)
    model.fit(rows)


def train(turn: Turn, work: Training, threads: int, rounds: int = ROUNDS) -> None:
    """An epoch a turn of exactly the work that the peers do."""

    def start(model: Model, rows: Dataset) -> None:
        model.prepare(rows)
        for index, layer in enumerate(work.layers):
            call("model_set_layer", model, index, layer.weights, layer.biases)

    plan: Options = {"batch": work.batch, "rate": work.rate, "epochs": rounds + 1}
    options = work.options | PLAIN | plan | {"threads": threads}
    epochs(turn, work.preset, options, (work.x, work.y), start, rounds)


def repeat(turn: Turn, action: Callable[[], object]) -> None:
    """For calls that may be too short to time one by one."""

    def loop(count: int) -> None:
        for _ in range(count):
            action()

    while turn(seconds_each(loop, 0.05), None):
        pass


def fit(turn: Turn, preset: str, options: Options, dataset: tuple[Rows, Array | None]) -> None:
    model, rows = Model(preset, options), Dataset(*dataset)
    repeat(turn, lambda: model.fit(rows))


def predict(turn: Turn, preset: str, options: Options, dataset: tuple[Rows, Array | None]) -> None:
    rows = Dataset(*dataset)
    model = Model(preset, options | {"epochs": 1}).fit(rows)
    repeat(turn, lambda: call("matrix_free", call("model_run", model, 0, rows.inputs)))


def judge(model: Model, path: Path) -> tuple[Any, tuple[float, float]]:
    """The library's own scores on a file, and the verdict that every contender gets alike."""
    test = Handle("dataset", call("dataset_read_for", str(path), model, None))
    contents, summary = struct("contents", call("dataset_contents", test)), model.summary
    answers = miniml.to_array(Handle("matrix", call("model_run", model, 0, contents.inputs)))
    if model.preset == "regressor":
        y = miniml.to_array(contents.targets)
    else:
        classes = (ctypes.c_int * summary.class_count).from_address(summary.classes)
        columns = {label: index for index, label in enumerate(classes[:])}
        labels = (ctypes.c_int * contents.rows).from_address(contents.labels)
        y = np.array([columns.get(label, -1) for label in labels[:]])
    return model.score(test), verdict(model.preset, answers, y)


def fit_table(turn: Turn, files: TableFiles, options: Options) -> None:
    """Only the fit is timed."""
    model, train = Model(files.preset, options), miniml.read(files.train, files.preset)
    take_turns(turn, lambda: model.fit(train), lambda _: judge(model, files.test)[1])


def folds(turn: Turn, table: Table, turns: list[list[Fold]], options: Options) -> None:
    """Each fold goes through a CSV file, as a user's does. Only the fit is timed."""
    numbers = np.where(np.isnan(table.numbers), "", table.numbers.astype(str))
    cells = np.column_stack([numbers, table.texts, table.y.astype(str)])
    names = ",".join(f"column{index}" for index in range(cells.shape[1]))
    lines = np.array([",".join(row) for row in cells.tolist()], object)

    def fit(fold: Fold) -> tuple[float, float, float]:
        model = Model(table.preset, {"seed": fold.seed} | options)
        with tempfile.TemporaryDirectory(dir=places.SCRATCH) as folder:
            path = Path(folder, "rows.csv")
            path.write_text("\n".join([names, *lines[fold.train]]))
            train = miniml.read(path, table.preset)
            seconds = timed(lambda: model.fit(train))[0]
            path.write_text("\n".join([names, *lines[fold.test]]))
            scores, (loss, _) = judge(model, path)
        return seconds, scores.r2 if table.preset == "regressor" else scores.accuracy, loss

    score_folds(turn, turns, fit)


def pca(turn: Turn, x: Rows, components: int) -> None:
    matrix, options = miniml.view(x), miniml.options("pca", {"scale": "none"})
    take_turns(
        turn,
        lambda: Handle("pca", call("pca_fit", matrix, components, options)),
        lambda fitted: miniml.layers(call("pca_model", fitted))[0].weights,
    )


def read(turn: Turn, path: Path) -> None:
    """A turn gives each column's mean."""

    def means(dataset: Handle) -> Array:
        inputs = struct("contents", call("dataset_contents", dataset)).inputs
        found = np.empty(call("matrix_columns", inputs), np.float32)
        call("matrix_moments", inputs, found, None)
        return found

    take_turns(turn, lambda: miniml.read(path, "classifier"), means)


def memory_growth(action: Callable[[], object]) -> tuple[float, int]:
    """An action's seconds, and how many bytes above its start the resident size peaks."""

    def peak() -> int:
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])

    ctypes.CDLL(None).malloc_trim(0)  # or freed pages would be used again unseen
    Path("/proc/self/clear_refs").write_text("5")  # starts the peak afresh
    before = peak()
    return timed(action)[0], peak() - before


def fit_memory(
    turn: Turn, preset: str, options: Options, dataset: tuple[Rows, Array | None]
) -> None:
    model, rows = Model(preset, options), Dataset(*dataset)
    seconds, growth = memory_growth(lambda: model.fit(rows))
    weights = sum(each.outputs * (each.inputs + 1) for each in miniml.shapes(model))
    made = model.summary
    turn(seconds, Footprint(growth, weights, made.members, bool(made.curves), made.history_count))


def read_memory(turn: Turn, path: Path) -> None:
    turn(*memory_growth(lambda: miniml.read(path, "classifier")))
