"""The default classifier and regressor against scikit-learn's, on the same folds."""

import hashlib
import pickle
from collections.abc import Callable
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
from work import Array, Fold, Options, Table


class Outcome(NamedTuple):
    seconds: float  # of one fit, on average
    scores: Array  # by fold
    losses: Array  # log loss or RMSE, by fold


def folds(table: Table, seed: int, count: int) -> list[Fold]:
    """The first of five-fold cross-validation, repeated."""
    kind = RepeatedKFold if table.preset == "regressor" else RepeatedStratifiedKFold
    splits = kind(n_splits=5, n_repeats=count // 5 + 1, random_state=seed).split(table.y, table.y)
    return [Fold(train, test, seed + n) for n, (train, test) in enumerate(splits) if n < count]


def cancer_speed(settings: Settings) -> None:
    """A whole fit on breast cancer, by default and with `layers` 100, against MLPClassifier."""
    table = table_data.breast_cancer()
    every = folds(table, settings.seed, 20)
    turns = [every[:1], *(every[at : at + 5] for at in range(0, 20, 5))]
    peers = [
        Contender(f"scikit-learn on {blas}", "scikit.folds", (table, turns), blas.lower())
        for blas in ("MKL", "OpenBLAS")
    ]
    setups: dict[str, Options] = {
        "A whole default fit": {},
        "A whole fit with `layers` 100": {"layers": 100},
    }
    ours = [Contender(name, "ours.folds", (table, turns, each)) for name, each in setups.items()]
    for records in settings.race_each(ours, peers, 1, 4):
        shown = [records[0], *([report.fastest(records[1:])] if records[1:] else [])]
        means = np.array([np.mean(each.results[1:], axis=(0, 1)) for each in shown])
        accuracy = " against ".join(f"{each:.2%}" for each in means[:, 0])
        loss = " against ".join(f"{each:.3f}" for each in means[:, 1])
        title = f"{records[0].name} on breast cancer, 1 thread"
        report.speed(f"{title}; 5-fold × 4 accuracy {accuracy}, log loss {loss}", records)


def outcome(contender: Contender) -> Outcome:
    seconds, results = once(contender, 1)
    return Outcome(seconds, *results.T)


def scikit_learn(settings: Settings, table: Table, chosen: list[Fold]) -> Outcome:
    """While miniml's options are being tuned, scikit-learn's outcomes are kept between runs."""
    contender = Contender("scikit-learn on OpenBLAS", "scikit.folds", (table, [chosen]), "openblas")
    if not settings.options:
        return outcome(contender)
    cells = b"".join(each.tobytes() for each in (*table[1:], *(fold.test for fold in chosen)))
    cache = places.SCRATCH / f"scikit-learn-folds-{hashlib.sha256(cells).hexdigest()[:16]}.pickle"
    if not cache.exists():
        cache.write_bytes(pickle.dumps(outcome(contender)))
    return pickle.loads(cache.read_bytes())


def compare(settings: Settings, tables: list[Table]) -> Array:
    """Prints a line for each table.

    Gives tables x contenders x (score, loss, seconds), with accuracy in points.
    """
    results = []
    for table in tables:
        rows = len(table.y)
        chosen = folds(table, settings.seed, 20 if rows < 1000 else 5 if rows < 10_000 else 2)
        given = table, [chosen], settings.options
        both = [outcome(Contender("miniml", "ours.folds", given))]
        both += [] if settings.only_miniml else [scikit_learn(settings, table, chosen)]
        regression = table.preset == "regressor"
        unit, form = (
            (1, "R² {:.3f}, RMSE {:.4g}") if regression else (100, "{:.2f}%, log loss {:.3f}")
        )
        results.append([(unit * a.scores.mean(), a.losses.mean(), a.seconds) for a in both])
        cells = [f"{form.format(a, b)}, in {report.duration(c)}" for a, b, c in results[-1]]
        if settings.only_miniml:
            report.line(table.name, *cells)
            continue
        gains, digits = unit * (both[0].scores - both[1].scores), 3 if unit == 1 else 2
        result = f"{gains.mean():+.{digits}f} (deviation by fold {gains.std():.{digits}f})"
        report.line(table.name, cells[0], f"scikit-learn: {cells[1]}", result)
    return np.array(results)


def summary(title: str, form: str, values: Array, result: Callable[[float, float], str]) -> None:
    """`values` are miniml's and, unless it was skipped, scikit-learn's."""
    ours, *peer = values
    against = [f"scikit-learn: {form.format(peer[0])}", result(ours, peer[0])] if peer else []
    report.line(title, form.format(ours), *against)


def means(which: str, results: Array) -> None:
    accuracy, loss, _ = results.mean(axis=0).T
    summary(f"Mean accuracy on {which}", "{:.2f}%", accuracy, lambda a, b: f"{a - b:+.2f}")
    summary(f"Mean log loss on {which}", "{:.4f}", loss, lambda a, b: f"{a / b:.3f} of it")
    seconds = results[:, :, 2].sum(axis=0)
    summary("One fit of each, 1 thread", "{:.3g} s", seconds, lambda a, b: f"{b / a:.1f}×")


def classify(settings: Settings) -> None:
    """Accuracy, log loss and time on nine numeric tables."""
    means("the numeric tables", compare(settings, table_data.numeric()))


def regress(settings: Settings) -> None:
    """R² and RMSE on both wine quality sets and on diabetes."""
    losses = report.geometric_mean(compare(settings, table_data.regression())[:, :, 1].T)
    summary("Geometric mean of the RMSE", "{:.4g}", losses, lambda a, b: f"{a / b:.3f} of it")


def further(settings: Settings) -> None:
    """Accuracy and log loss on small tables with many classes, text columns and gaps."""
    means("the further tables", compare(settings, table_data.further()))


def fashion_accuracy(settings: Settings) -> None:
    """784-256-10, otherwise by default, on Fashion-MNIST."""
    images = data.held_out(data.fashion()) if settings.validation else data.fashion()
    seconds, model = models.fashion_classifier(settings.validation, **settings.options)
    accuracy = model.score(Dataset(images.test_x, images.test_y)).accuracy
    title = f"Fashion-MNIST, 784-256-10, {settings.scored_on} accuracy, 2 threads"
    report.line(title, f"{accuracy:.2%} in {report.duration(seconds)}")
