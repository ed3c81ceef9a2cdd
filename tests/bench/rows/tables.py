"""The default classifier and regressor against scikit-learn's, on the same folds."""

import hashlib
import pickle
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold

import data
import models
import places
import report
import table_data
from miniml import Dataset
from report import Settings
from turns import Contender, once
from work import Array, Fold, Table


class Outcome(NamedTuple):
    seconds: float  # of one fit, on average
    scores: Array  # by fold


def folds(table: Table, seed: int, count: int) -> list[Fold]:
    """The first of five-fold cross-validation, repeated."""
    kind = RepeatedKFold if table.preset == "regressor" else RepeatedStratifiedKFold
    splits = kind(n_splits=5, n_repeats=count // 5 + 1, random_state=seed).split(table.y, table.y)
    return [Fold(train, test, seed + n) for n, (train, test) in enumerate(splits) if n < count]


def cancer_speed(settings: Settings) -> None:
    """A whole default fit on breast cancer, at no less accuracy."""
    table = table_data.breast_cancer()
    every = folds(table, settings.seed, 20)
    turns = [every[:1], *(every[at : at + 5] for at in range(0, 20, 5))]
    peers = [
        Contender(f"scikit-learn on {blas}", "scikit.folds", (table, turns), blas.lower())
        for blas in ("MKL", "OpenBLAS")
    ]
    records = settings.race(Contender("miniml", "ours.folds", (table, turns, {})), peers, 1, 4)
    shown = [records[0], *([report.fastest(records[1:])] if records[1:] else [])]
    accuracies = [float(np.mean(each.results[1:])) for each in shown]
    accuracy = " against ".join(f"{each:.2%}" for each in accuracies)
    title = f"A whole default fit on breast cancer, 1 thread; 5-fold × 4 accuracy {accuracy}"
    report.speed(title, records, 20, accuracies[0] >= accuracies[-1])


def outcome(contender: Contender) -> Outcome:
    seconds, scores = once(contender, 1)
    return Outcome(seconds, np.array(scores))


def scikit_learn(settings: Settings, table: Table, chosen: list[Fold]) -> Outcome:
    """While miniml's options are being tuned, scikit-learn's outcomes are kept between runs."""
    contender = Contender("scikit-learn on OpenBLAS", "scikit.folds", (table, [chosen]), "openblas")
    if not settings.options:
        return outcome(contender)
    cells = b"".join(each.tobytes() for each in (*table[1:], *(fold.test for fold in chosen)))
    cache = places.SCRATCH / f"scikit-learn-{hashlib.sha256(cells).hexdigest()[:16]}.pickle"
    if not cache.exists():
        cache.write_bytes(pickle.dumps(outcome(contender)))
    return pickle.loads(cache.read_bytes())


def compare(settings: Settings, tables: list[Table], least: float | None) -> Array:
    """Prints a line for each table, whose gain must be `least` or more.

    Gives tables x contenders x (score, seconds), with accuracy in points.
    """
    results = []
    for table in tables:
        rows = len(table.y)
        chosen = folds(table, settings.seed, 20 if rows < 1000 else 5 if rows < 10_000 else 2)
        given = table, [chosen], settings.options
        both = [outcome(Contender("miniml", "ours.folds", given))]
        both += [] if settings.only_miniml else [scikit_learn(settings, table, chosen)]
        unit, form = (1, "R² {:.3f}") if table.preset == "regressor" else (100, "{:.2f}%")
        results.append([(unit * each.scores.mean(), each.seconds) for each in both])
        cells = [f"{form.format(a)} in {report.duration(b)}" for a, b in results[-1]]
        if settings.only_miniml:
            report.line(table.name, *cells)
            continue
        gains, digits = unit * (both[0].scores - both[1].scores), 3 if unit == 1 else 2
        result = f"{gains.mean():+.{digits}f} (deviation by fold {gains.std():.{digits}f})"
        target, met = ("", None) if least is None else (f"{least:+g}", gains.mean() >= least)
        report.line(table.name, cells[0], f"scikit-learn: {cells[1]}", result, target, met)
    return np.array(results)


def mean_accuracy(title: str, results: Array, target: float) -> None:
    ours, *peer = results[:, :, 0].mean(axis=0)
    if not peer:
        report.line(title, f"{ours:.2f}%")
        return
    against, gain = f"scikit-learn: {peer[0]:.2f}%", ours - peer[0]
    report.line(title, f"{ours:.2f}%", against, f"{gain:+.2f}", f"{target:+g}", gain >= target)


def classify(settings: Settings) -> None:
    """Accuracy and time on nine numeric tables."""
    results = compare(settings, table_data.numeric(), -1.5)
    mean_accuracy("Mean accuracy on the numeric tables", results, 0.5)
    title, (ours, *peer) = "One fit of each, 1 thread", results[:, :, 1].sum(axis=0)
    if not peer:
        report.line(title, report.duration(ours))
        return
    against, ratio = f"scikit-learn: {report.duration(peer[0])}", peer[0] / ours
    report.line(title, report.duration(ours), against, f"{ratio:.1f}×", "10×", ratio >= 10)


def regress(settings: Settings) -> None:
    """R² on both wine quality sets and on diabetes."""
    compare(settings, table_data.regression(), 0)


def further(settings: Settings) -> None:
    """Accuracy on small tables with many classes, text columns and gaps."""
    results = compare(settings, table_data.further(), None)
    mean_accuracy("Mean accuracy on the further tables", results, 1)


def fashion_accuracy(settings: Settings) -> None:
    """The default 784-256-10 on Fashion-MNIST."""
    images = data.held_out(data.fashion()) if settings.validation else data.fashion()
    seconds, model = models.fashion_classifier(settings.validation, **settings.options)
    accuracy = model.score(Dataset(images.test_x, images.test_y)).accuracy
    title = f"Fashion-MNIST, 784-256-10, {settings.scored_on} accuracy, 2 threads"
    ours, met = f"{accuracy:.2%} in {report.duration(seconds)}", accuracy >= 0.9 and seconds < 15
    report.line(title, ours, target="90.0% in 15 s", met=met)
