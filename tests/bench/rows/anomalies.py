"""The detector against nearest neighbours and the isolation forest."""

import numpy as np
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

import data
import places
import report
from miniml import Dataset, Model
from report import Settings
from rows.inference import ROWS, saved
from turns import Contender
from work import Array

Split = tuple[Array, Array, Array]  # training rows, test rows, and which of those are anomalies


def sets() -> list[Split]:
    files = [np.load(path) for path in sorted(places.outside("anomalies").glob("*.npz"))]
    return [(each["train"], each["test"], each["outlier"].astype(bool)) for each in files]


def hide(split: Split, share: float, seed: int) -> Split:
    """Moves anomalies into the training rows, but no more than half of them."""
    train, test, outlier = split
    random = np.random.default_rng(seed)
    count = min(round(share * len(train)), outlier.sum() // 2)
    moved = random.permutation(np.flatnonzero(outlier))[:count]
    mixed = random.permutation(np.concatenate([train, test[moved]]))
    return mixed, np.delete(test, moved, axis=0), np.delete(outlier, moved)


def fifth_distance(train: Array, test: Array) -> Array:
    scale = StandardScaler().fit(train).transform
    search = NearestNeighbors(n_neighbors=5, algorithm="brute").fit(scale(train))
    return search.kneighbors(scale(test))[0][:, -1]


def detector(settings: Settings, train: Array) -> Model:
    return Model("detector", {"seed": settings.seed} | settings.options).fit(Dataset(train))


def quality(settings: Settings) -> None:
    """Mean AUC with clean training rows and with 2% anomalies; every other set set the defaults."""
    for share in 0, 0.02:
        areas = []
        for train, test, outlier in (hide(each, share, 1) for each in sets()):
            forest = IsolationForest(random_state=0).fit(train)
            ours = detector(settings, train).run(test, "error")[:, 0]
            scores = ours, fifth_distance(train, test), -forest.score_samples(test)
            areas.append([roc_auc_score(outlier, each) for each in scores])
        for name, half in ("chosen on", areas[::2]), ("other", areas[1::2]):
            mine, near, isolated = np.mean(half, axis=0)
            report.line(
                f"Mean AUC on the {len(half)} {name} sets, {share:.0%} anomalies in training",
                f"{mine:.3f}",
                f"fifth neighbour {near:.3f}, isolation forest {isolated:.3f}",
                f"{mine - max(near, isolated):+.3f}",
            )


def false_alarms(settings: Settings) -> None:
    """How often the threshold for 1% fires on fresh normal rows, from 2,000 rows or more."""
    rates = []
    for train, test, outlier in (each for each in sets() if len(each[0]) >= 2000):
        model = detector(settings, train)
        rates.append((model.run(test[~outlier], "error") > model.summary.threshold).mean())
    report.line(f"False alarms on {len(rates)} sets", f"{min(rates):.2%} to {max(rates):.2%}")


def one_row(settings: Settings) -> None:
    """One row's score against an exact search of 8,000 rows."""
    for columns in 20, 60:
        train, x = data.noise(8000, columns), data.noise(ROWS, columns, seed=1)
        path = saved(detector(settings, train))
        ours = Contender("miniml", "anomalies.detector", (places.driver("miniml"), path, x))
        given = places.driver("neighbours"), train, x
        records = settings.race(ours, [Contender("exact search", "anomalies.neighbours", given)], 1)
        found = records[1].results[-1]
        search = NearestNeighbors(n_neighbors=5).fit(train)
        report.agree("the search", found, search.kneighbors(x)[0][:, -1] ** 2, 1e-4)
        report.speed(f"One row's anomaly score, from 8,000 rows of {columns}", records)
