"""Training speed against PyTorch and JAX."""

import dataclasses
import itertools

import numpy as np
import scipy.sparse

import data
import miniml
import models
import report
from miniml import Dataset, Model
from report import Settings
from turns import Contender, Record, once, race
from work import ROUNDS, Array, Layer, Options, Rows, Training

LOSS_TOLERANCE = 0.01  # between contenders' mean losses in each of the first two epochs
RANDOM_START_RATES = (3e-3, 6e-3)  # 1e-3 is clearly worse


def random_layers(widths: list[int], activations: list[str]) -> list[Layer]:
    return [
        Layer(
            data.noise(outputs, inputs, seed=index) / np.float32(np.sqrt(inputs)),
            np.zeros(outputs, np.float32),
            activations[index],
        )
        for index, (inputs, outputs) in enumerate(itertools.pairwise(widths))
    ]


def supervised(x: Rows, y: Array, hidden: list[int], activation: str, batch: int) -> Training:
    """A classifier for int labels, or a regressor, on as many rows as fill whole batches."""
    if y.dtype.kind == "f":
        preset, outputs, last = "regressor", y.shape[1], "linear"
    else:
        preset, outputs, last = "classifier", int(y.max()) + 1, "softmax"
        outputs, last = (1, "sigmoid") if outputs == 2 else (outputs, last)
    layers = random_layers([x.shape[1], *hidden, outputs], [activation] * len(hidden) + [last])
    options: Options = {"layers": ",".join(map(str, hidden)) or "none", "activation": activation}
    rows = len(y) // batch * batch
    return Training(preset, options, layers, x[:rows], y[:rows], batch)


def random_autoencoder(x: Rows, activation: str, batch: int) -> Training:
    widths = [2000, 1000, 500, 50, 500, 1000, 2000]
    layers = random_layers(widths, [activation, activation, "linear"] * 2)
    options: Options = {"layers": "1000,500,50", "activation": activation, "pretrain": "none"}
    return Training("autoencoder", options, layers, x, None, batch)


def peers(work: Training, with_jax: bool = True) -> list[Contender]:
    """Every set-up of the frameworks that might be the fastest."""
    found = []
    for sparse in (False, True) if scipy.sparse.issparse(work.x) else (False,):
        how, given = ", sparse first layer" if sparse else "", (work, sparse)
        found.append(Contender(f"PyTorch on MKL{how}", "pytorch.train", given))
        found.append(Contender(f"PyTorch on OpenBLAS{how}", "pytorch.train", given, "openblas"))
        if with_jax:
            found.append(Contender(f"JAX{how}", "xla.train", given, "openblas"))
    return found


def check_losses(ours: Record, others: list[Record]) -> None:
    for peer in others:
        for mine, theirs in zip(ours.results[:2], peer.results[:2], strict=True):
            report.agree(peer.name, mine, theirs, LOSS_TOLERANCE)


def compare(
    settings: Settings, work: Training, threads: int, with_jax: bool = True, rounds: int = ROUNDS
) -> list[Record]:
    ours = Contender("miniml", "ours.train", (work, threads, rounds))
    records = settings.race(ours, peers(work, with_jax), threads, rounds)
    check_losses(records[0], records[1:])
    return records


def dense_speed(settings: Settings, title: str, work: Training, threads: int) -> None:
    """For input with no zeros. A weight is in three products, or two in the first layer."""
    sizes = [layer.weights.size for layer in work.layers]
    flops = 2 * work.x.shape[0] * (3 * sum(sizes) - sizes[0])
    report.speed(title, compare(settings, work, threads), flops=flops, cores=threads)


def default_epochs(name: str, threads: int) -> tuple[str, Options, tuple[Rows, None]]:
    """Arguments for ours.epochs: a default fit, on the whole batches of 128 that the peers get.

    It has no masking, whose zeros would spare miniml work that the peers do.
    """
    x = data.words(name).x
    options = models.REDUCTION | {
        "batch": 128,
        "validation": 0,
        "masking_noise": 0,
        "threads": threads,
    }
    return "autoencoder", options, (x[: x.shape[0] // 128 * 128], None)


def default_autoencoder(settings: Settings, name: str) -> None:
    """miniml's timed fit has the default length, shuffling, schedule and weight decay.

    The peers do without those costs, so their losses are checked against a second, plain fit.
    """
    preset, options, (x, _) = arguments = default_epochs(name, 2)
    start = Model(preset, options).prepare(Dataset(x))
    scaled = scipy.sparse.csr_array(start.run(x, "scaled"))
    work = Training(preset, options, miniml.layers(start), scaled, None, 128, rate=3e-4)
    ours = Contender("miniml", "ours.epochs", (*arguments, None, 3))
    records = settings.race(ours, peers(work), 2, 3)
    if records[1:]:
        check_losses(race([Contender("miniml", "ours.train", (work, 2, 1))], 2, 1)[0], records[1:])
    title = f"An epoch of the default 2000-1000-500-50 autoencoder on {name}"
    report.speed(f"{title}, no masking, batch 128, 2 threads", records)


def wordnet(settings: Settings) -> None:
    """An epoch of the default autoencoder on WordNet."""
    default_autoencoder(settings, "WordNet")


def news(settings: Settings) -> None:
    """An epoch of the default autoencoder on 20news."""
    default_autoencoder(settings, "20news")


def sigmoid(settings: Settings) -> None:
    """Steps of a sigmoid autoencoder on dense input, at batch 32 and 128."""
    for batch in (32, 128):
        work = random_autoencoder(data.noise(24 * batch, 2000), "sigmoid", batch)
        title = f"24 steps of sigmoid 2000-1000-500-50 on dense input, batch {batch}, 2 threads"
        dense_speed(settings, title, work, 2)


def fashion(settings: Settings) -> None:
    """An epoch of ReLU 784-256-10 on Fashion-MNIST."""
    work = supervised(data.fashion().x, data.fashion().y, [256], "relu", 64)
    title = "An epoch of ReLU 784-256-10 on Fashion-MNIST, batch 64, 2 threads"
    report.speed(title, compare(settings, work, 2))


def tiny(settings: Settings) -> None:
    """Training 30-100-1 on one thread, with sigmoid and with ReLU."""
    x = data.noise(32 * 1000, 30)
    for activation in ("sigmoid", "relu"):
        work = supervised(x, data.learnable_labels(x, 2), [100], activation, 32)
        title = f"1,000 steps of {activation} 30-100-1, batch 32, 1 thread"
        dense_speed(settings, title, work, 1)


def whole_fit(settings: Settings) -> None:
    """A whole default fit on WordNet, against PyTorch's time to the same test error.

    PyTorch first gets four times miniml's time. While it reaches the error, it tries again with a
    shorter schedule. Then the next rate has a go. The result is that of the schedule that
    was too short.
    """
    title = "A whole default autoencoder fit on WordNet with tf-idf, 2 threads"
    seconds, model = models.reduction("WordNet")
    goal = model.score(Dataset(data.words("WordNet").test_x)).reconstruction_error
    ours = f"{report.duration(seconds)} to test error {goal:.4f}"
    if settings.only_miniml:
        report.line(title, ours)
        return
    train, test = models.tfidf("WordNet")
    allowed, needed, rates = 4 * seconds, None, list(RANDOM_START_RATES)
    while rates:
        work = dataclasses.replace(random_autoencoder(train, "relu", 128), rate=rates[0])
        name, given = "PyTorch on OpenBLAS, sparse first layer", (work, test, goal, allowed)
        spent, error = once(Contender(name, "pytorch.reach", given, "openblas"), 2)
        report.note(f"PyTorch at {work.rate}: test error {error:.4f} in {report.duration(spent)}")
        if error <= goal:
            allowed, needed = 0.7 * spent, spent
        else:
            rates.pop(0)
    against = f"PyTorch: not in {report.duration(spent)}"
    result = f"over {spent / seconds:.1f}×"
    if needed:
        against += f", but in {report.duration(needed)}"
        result += f", at most {needed / seconds:.1f}×"
    report.line(title, ours, against, result)
