"""How the table model's time and memory grow with threads, cells and classes."""

import tempfile
from pathlib import Path

import numpy as np

import command
import data
import places
import report
import table_data
import turns
from report import Settings
from turns import Contender, once, race
from work import Options

SHAPES = (((125_000, 20), (1_000_000, 20)), ((20_000, 125), (20_000, 500)))
EPOCHS = 2  # so few that any part of the set-up that grows too fast shows


def threads(_: Settings) -> None:
    """The default fit on two threads against one, on a small and a large table."""
    for name, rounds in (("qsar_biodeg", 3), ("magic_telescope", 2)):
        files = table_data.real(name)
        both = [
            Contender(f"miniml, {report.threads(n)}", "ours.fit_table", (files, {"threads": n}))
            for n in (2, 1)
        ]
        rows = len(files.train.read_text().splitlines()) - 1
        report.speed(f"The default fit on {name} ({rows:,} rows), 2 threads", race(both, 2, rounds))


def size(settings: Settings) -> None:
    """A table model's fit on 8 times the rows, and on 4 times the columns: time and memory.

    `--set epochs=0` makes them whole default fits.
    """
    options: Options = {"epochs": EPOCHS, "threads": 2} | settings.options
    for pair in SHAPES:
        costs = []
        for rows, columns in pair:
            x = data.noise(rows, columns)
            given = "classifier", options, (x, data.learnable_labels(x, 2))
            turns.close_workers()  # a first fit needs a new process
            seconds, fit = once(Contender("miniml", "ours.fit_memory", given), 2)
            costs.append(np.array([seconds, fit.growth]) / x.size)
            members = f"{fit.members} members {'with' if fit.curves else 'without'} curves"
            time, memory = costs[-1] / costs[0]
            report.line(
                f"{fit.epochs} epochs of {members} on {rows:,} × {columns}, 2 threads",
                f"{report.duration(seconds)} and {report.megabytes(fit.growth)} beyond the data",
                f"a cell: {report.duration(costs[-1][0])} and {costs[-1][1]:.1f} bytes",
                f"{time:.2f}× the time and {memory:.2f}× the memory a cell" if costs[1:] else "",
            )


def many_classes(_: Settings) -> None:
    """`eval` against `predict` on 200,000 rows of 2,000 classes: time and memory."""
    rows, classes, columns = 200_000, 2000, 10
    labels = np.arange(rows) % classes
    x = data.noise(classes, columns, seed=1)[labels] + 0.3 * data.noise(rows, columns)
    with tempfile.TemporaryDirectory(dir=places.SCRATCH) as folder:
        for name, count in (("train.csv", 10 * classes), ("rows.csv", rows)):
            data.write_csv(Path(folder, name), x[:count], labels[:count])
        command.run(folder, "train classifier train.csv -o model --layers 100 --epochs 2")
        lines = "eval model rows.csv", "predict model rows.csv -o out.csv"
        costs = np.min([[command.run(folder, line) for line in lines] for _ in range(2)], axis=0)
    ours, against = (f"{report.duration(a)} and {report.megabytes(b)}" for a, b in costs)
    title = f"`eval` of {columns}-100-{classes} on {rows:,} rows, default threads"
    time, memory = costs[0] / costs[1]
    result = f"{time:.2f}× the time and {memory:.2f}× the memory"
    report.line(title, ours, f"`predict`: {against}", result)
