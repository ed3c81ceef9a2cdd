"""PCA against scikit-learn's exact solvers: the time, and each one's distance from float64."""

import numpy as np

import data
import models
import report
from report import Settings
from turns import Contender, Record
from work import Array, Rows, dense

SHAPE = 3000, 2000
FEW = 100  # components, past which ARPACK is far behind the other solvers


def exact_axes(x: Rows) -> Array:
    centred = dense(x).astype(np.float64)
    centred -= centred.mean(axis=0)
    return np.linalg.eigh(centred.T @ centred)[1].T[::-1]


def distance(record: Record, exact: Array) -> float:
    """The farthest that any component lies from the exact one of the same sign."""
    found = record.results[-1].astype(np.float64)
    wanted = exact[: len(found)]
    signs = np.sign((found * wanted).sum(axis=1, keepdims=True))
    return float(np.linalg.norm(found - signs * wanted, axis=1).max())


def compare(settings: Settings, name: str, x: Rows, counts: list[int]) -> None:
    exact = exact_axes(x)
    for count in counts:
        solvers = ["covariance_eigh", *(["arpack"] if count <= FEW else [])]
        peers = [
            Contender(f"scikit-learn's {s} on {blas}", "scikit.pca", (x, count, s), blas.lower())
            for s in solvers
            for blas in ("MKL", "OpenBLAS")
        ]
        records = settings.race(Contender("miniml", "ours.pca", (x, count)), peers, 2, 3)
        report.note(
            "; ".join(f"{each.name} is {distance(each, exact):.0e} off" for each in records)
        )
        ours = distance(records[0], exact)
        title = f"PCA to {count} on {name}, 2 threads; components within {ours:.0e} of float64's"
        report.speed(title, records)


def real(settings: Settings) -> None:
    """PCA to 50 components on WordNet and Fashion-MNIST."""
    compare(settings, "WordNet", models.tfidf("WordNet")[0], [50])
    compare(settings, "Fashion-MNIST", data.fashion().x, [50])


def spectra(settings: Settings) -> None:
    """PCA to few and many components, on noise and on deviations that fall as 1 / rank."""
    flat = data.noise(*SHAPE)
    rotation = np.linalg.qr(data.noise(SHAPE[1], SHAPE[1], seed=1))[0]
    steep = (flat / np.arange(1, SHAPE[1] + 1, dtype=np.float32)) @ rotation
    compare(settings, "a flat 3,000 × 2,000", flat, [3, 50, 600, 1000])
    compare(settings, "a steep 3,000 × 2,000", steep, [3, 50, 600])
