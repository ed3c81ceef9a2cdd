"""The fitted models that several rows share, so that each is trained once in a run."""

import functools
from typing import NamedTuple

import scipy.sparse

import data
from miniml import Dataset, Model
from work import Options, Rows, timed

REDUCTION: Options = {"layers": "1000,500,50", "scale": "tfidf", "threads": 2}


class Fitted(NamedTuple):
    seconds: float
    model: Model


def fit(preset: str, options: Options, dataset: Dataset) -> Fitted:
    model = Model(preset, options)
    return Fitted(*timed(lambda: model.fit(dataset)))


@functools.cache
def reduction(name: str, **tuning: object) -> Fitted:
    """The default 2000-1000-500-50 autoencoder on a set of word counts."""
    return fit("autoencoder", REDUCTION | tuning, Dataset(data.words(name).x))


@functools.cache
def fashion_classifier(validation: bool, **tuning: object) -> Fitted:
    images = data.held_out(data.fashion()) if validation else data.fashion()
    return fit("classifier", {"layers": 256, "threads": 2} | tuning, Dataset(images.x, images.y))


def tfidf(name: str) -> tuple[Rows, Rows]:
    """The training and test rows of a set of word counts, as miniml scales them."""
    words = data.words(name)
    model = Model("classifier", {"scale": "tfidf"}).prepare(Dataset(words.x, words.y))
    train, test = (scipy.sparse.csr_array(model.run(x, "scaled")) for x in (words.x, words.test_x))
    return train, test
