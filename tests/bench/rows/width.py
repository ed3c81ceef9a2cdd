"""Beyond the headline: odd shapes, more rows, long runs, any number of threads, little memory."""

import dataclasses
from typing import Any

import numpy as np
import scipy.sparse

import data
import models
import report
import turns
from report import Settings
from rows import matrices, training
from turns import Contender, Record, once, race
from work import Options, Product, Training

SHAPES = 100
SHAPE_WORK = 1e8  # multiply-adds in a forward pass over an odd shape's rows, roughly


def threads(_: Settings) -> None:
    """Two threads against one on the autoencoder, and more threads than cores."""

    def fit(count: int) -> Contender:
        preset, options, rows = training.default_epochs("WordNet", count)
        given = preset, options | {"epochs": 6}, rows
        return Contender(f"miniml, {report.threads(count)}", "ours.epochs", given)

    one, two, many = race([fit(1), fit(2), fit(16)], 2)
    report.speed("An epoch of the autoencoder on WordNet, 2 threads against 1", [two, one])
    report.speed("The same with 16 threads on 2 cores", [many, two])


def small_jobs(_: Settings) -> None:
    """Small jobs with the default threads, against one thread."""
    cancer, wide = data.breast_cancer()[:2], data.noise(500, 200)
    jobs: dict[str, tuple[str, str, Options, Any]] = {
        "A fit on breast cancer": ("fit", "classifier", {}, cancer),
        "One epoch on 500 × 200": ("fit", "regressor", {"epochs": 1}, (wide, wide[:, 0])),
        "A 30-16-4 autoencoder": ("fit", "autoencoder", {"layers": "16,4"}, (cancer[0], None)),
        "Predicting 455 × 30": ("predict", "classifier", {}, cancer),
        "Predicting 500 × 200": ("predict", "regressor", {}, (wide, wide[:, 0])),
    }
    sides = ((0, "miniml"), (1, "miniml, 1 thread"))
    for title, (job, preset, options, rows) in jobs.items():
        both = [
            Contender(name, f"ours.{job}", (preset, options | {"threads": count}, rows))
            for count, name in sides
        ]
        report.speed(f"{title}, default threads", race(both, 2, 9))
    products = [Product(size, size, size, 0) for size in (32, 64, 128, 192, 256, 384)]
    free, single = race([matrices.own(products, count) for count, _ in sides], 2, 9)
    worst = int(np.argmin(single.median / free.median))
    records = [Record(each.name, list(each.times[:, worst])) for each in (free, single)]
    report.speed(f"The worst product from 32³ to 384³ ({products[worst].rows}³)", records)


def memory(_: Settings) -> None:
    """The peak memory of a first default fit, beyond its data."""
    huge = scipy.sparse.random_array((100_000, 20_000), density=1e-3, dtype=np.float32, rng=0)
    jobs: dict[str, tuple[str, Options, Any]] = {
        "the WordNet autoencoder": ("autoencoder", models.REDUCTION, (data.words("WordNet").x,)),
        "784-256-10 on Fashion-MNIST": ("classifier", {"layers": 256}, data.fashion()[:2]),
        "an epoch of 100 units on 100,000 × 20,000 sparse cells": (
            "classifier",
            {"epochs": 1, "layers": 100},
            (huge.tocsr(), data.learnable_labels(huge, 4)),
        ),
    }
    for name, given in jobs.items():
        turns.close_workers()  # a first fit needs a new process
        fit = once(Contender("miniml", "ours.fit_memory", given), 2)[1]
        ours, each = report.megabytes(fit.growth), f"{fit.growth / fit.weights:.0f} bytes a weight"
        report.line(f"Peak memory beyond the data: {name}", ours, result=each)


def odd_shape(random: np.random.Generator) -> tuple[str, Training, int]:
    """A description, the work and its threads."""

    def size(most: int) -> int:  # evenly on a log scale from 1
        return int(np.exp(random.uniform(0, np.log(most + 1))))

    def width() -> int:
        return int(random.choice([size(1500), random.integers(1, 1100), 37, 333, 1001]))

    inputs, hidden = width(), [width() for _ in range(random.integers(0, 4))]
    outputs, batch = (
        int(random.choice([1, size(300)])),
        int(random.choice([size(1024)] * 8 + [1, 1024])),
    )
    zeros = float(random.choice([0, random.random(), 1 - 0.2 * random.random()]))
    activation, count = str(random.choice(["relu", "sigmoid", "tanh"])), int(random.integers(1, 3))
    widths = [inputs, *hidden, outputs]
    step_work = np.dot(widths[:-1], widths[1:]) * max(batch, 32)
    rows = batch * int(np.clip(SHAPE_WORK // step_work, 3, 40))
    x = data.noise(rows, inputs, zeros)
    if random.random() < 0.5 and rows >= 2 * outputs:
        y = data.learnable_labels(x, max(outputs, 2))
    else:
        y = data.noise(rows, outputs, seed=2)
        y = (y - y.mean(axis=0)) / y.std(axis=0)  # so that miniml's scaling changes nothing
    work = training.supervised(
        scipy.sparse.csr_array(x) if zeros > 0.9 else x, y, hidden, activation, batch
    )
    work = dataclasses.replace(work, rate=1e-4)  # at batch 1, a higher rate magnifies rounding
    shape = "-".join(str(each) for each in [inputs, *hidden, len(work.layers[-1].biases)])
    name = f"{activation} {shape} {work.preset}, batch {batch}, {zeros:.0%} zeros"
    return f"{name}, {report.threads(count)}", work, count


def shapes(settings: Settings) -> None:
    """100 odd shapes, drawn from --seed, against PyTorch."""
    random, ratios = np.random.default_rng(settings.seed), []
    for _ in range(SHAPES):
        name, work, count = odd_shape(random)
        try:
            ours, *peers = training.compare(settings, work, count, with_jax=False, rounds=3)
        except report.DisagreementError as failure:
            raise report.DisagreementError(f"{name}: {failure}") from failure
        step = report.duration(ours.median * work.batch / work.x.shape[0])
        if peers:
            ratios.append((report.fastest(peers).median / ours.median, f"{name}: {step} a step"))
        else:
            report.note(f"{name}: {step} a step")
    if ratios:
        for ratio, name in sorted(ratios)[:8]:
            report.note(f"{ratio:.2f}× on {name}")
        values = np.array([ratio for ratio, _ in ratios])
        title = f"{SHAPES} odd shapes from seed {settings.seed}: the median, worst and best"
        result = report.spread(float(np.median(values)), values)
        slower = int(np.sum(values < 1))
        report.line(title, f"{slower} slower", "PyTorch", result)


def more_rows(_: Settings) -> None:
    """Whole fits of fixed epochs on ten times the rows."""
    words = scipy.sparse.vstack([data.words("WordNet").x] * 10, format="csr")
    table = data.noise(200_000, 30)
    jobs: dict[str, tuple[str, Options, Any, Any]] = {
        "30-100-1": ("classifier", {"layers": 100}, table, data.learnable_labels(table, 2)),
        "784-256-10": ("classifier", {"layers": 256}, *data.fashion()[:2]),
        "a 2000-64-16 autoencoder": ("autoencoder", {"layers": "64,16"}, words, None),
    }
    for name, (preset, options, x, y) in jobs.items():
        both, options = [], options | {"epochs": 1, "batch": 64, "validation": 0}
        for label, count in (("miniml", x.shape[0]), ("a tenth, times 10", x.shape[0] // 10)):
            rows = x[:count], None if y is None else y[:count]
            both.append(Contender(label, "ours.fit", (preset, options, rows)))
        whole, tenth = race(both, 2, 3)
        records = [whole, Record(tenth.name, list(10 * tenth.times))]
        report.speed(f"A one-epoch fit of {name} on {x.shape[0]:,} rows", records)


def long_run(_: Settings) -> None:
    """The last epochs of a long fit against the first, by when idle moments are tiny."""
    words, images = data.words("WordNet"), data.fashion()
    jobs: dict[str, tuple[Options, Any]] = {
        "WordNet": ({"epochs": 200, "batch": 16}, (words.x[:2000], words.y[:2000])),
        "Fashion-MNIST": ({"epochs": 200, "batch": 32}, (images.x[:3200], images.y[:3200])),
        "breast cancer": ({"epochs": 1500, "batch": 4, "l2": 0}, data.breast_cancer()[:2]),
    }
    for name, (options, rows) in jobs.items():
        given = "classifier", options | {"layers": 100, "validation": 0}, rows, None, 50
        seconds = race([Contender("miniml", "ours.epochs", given)], 2, 50)[0].seconds
        records = [Record("miniml", seconds[-5:]), Record("its first tenth", seconds[:5])]
        report.speed(f"An epoch in the last tenth of {options['epochs']} on {name}", records)
