"""The quality of autoencoders: against exact PCA, as features, and on MNIST."""

from collections.abc import Iterator

import numpy as np
from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import data
import models
import report
from binding import CONSTANTS, call
from miniml import Dataset, Model
from report import Settings
from work import Array, Options, Rows, dense

# The options of the MNIST row. Choose them with --validation, and try others with --set.
MNIST_OPTIONS: Options = {
    "layers": "1000,500,250,30",
    "scale": "none",
    "loss": "cross-entropy",
    "pretrain": "none",
    "epochs": 100,
    "batch": 128,
    "rate": 0.001,
    "weight_decay": 0.3,
    "validation": 0,
    "threads": 2,
}


class ExactPca:
    """In float64, on the rows in the units that an autoencoder's errors are in."""

    def __init__(self, model: Model, train: Rows, test: Rows, components: int) -> None:
        if model.summary.scale not in (CONSTANTS["SCALE_NONE"], CONSTANTS["SCALE_SHARED"]):
            train, test = model.run(train, "scaled"), model.run(test, "scaled")
        mean = dense(train).mean(axis=0, dtype=np.float64)
        train, test = dense(train) - mean, dense(test) - mean
        basis = np.linalg.eigh(train.T @ train)[1][:, -components:]
        self.codes = train @ basis, test @ basis
        self.error = np.square(test - self.codes[1] @ basis.T).sum(axis=1).mean()
        self.variance = np.square(test).sum(axis=1).mean()


def kinds_of_data() -> Iterator[tuple[str, Rows, list[int]]]:
    """Each with its encoder's widths."""
    digits, cancer = datasets.load_digits().data, datasets.load_breast_cancer().data
    flat = data.noise(2000, 5) @ data.noise(5, 40, seed=1) + 3
    genes = data.noise(150, 8) @ data.noise(8, 2000, seed=1) + 2 * data.noise(150, 2000, seed=2)
    yield "sparse counts (WordNet)", data.words("WordNet").x[:3000], [256, 32]
    yield "images (Fashion-MNIST)", data.fashion().x[:4000], [256, 64, 16]
    yield "mixed units (breast cancer)", cancer, [16, 4]
    yield "mixed units (wine)", datasets.load_wine().data, [8, 2]
    yield "purely linear data", flat, [20, 5]
    yield "linear data and noise", flat + 0.1 * data.noise(2000, 40, seed=2), [20, 5]
    yield "fewer rows than columns", genes, [100, 10]
    yield "narrow layers (digits)", digits, [12, 10]
    yield "a layer narrower than the code (digits)", digits, [6, 10]
    yield "one layer (digits)", digits, [10]


def against_pca(settings: Settings) -> None:
    """The default autoencoder's held-out error against exact PCA's, on each kind of data."""
    for name, x, widths in kinds_of_data():
        x = x.astype(np.float32)
        order = np.random.default_rng(settings.seed).permutation(x.shape[0])
        test, train = (x[part] for part in np.split(order, [len(order) // 5]))
        options: Options = {"layers": ",".join(map(str, widths)), "seed": settings.seed}
        seconds, model = models.fit("autoencoder", options | settings.options, Dataset(train))
        error = model.score(Dataset(test)).reconstruction_error
        pca = ExactPca(model, train, test, min(widths))
        shape = "-".join(map(str, [x.shape[1], *widths]))
        exact = pca.error < 1e-6 * pca.variance
        report.line(
            f"Held-out error of {shape} on {train.shape[0]:,} rows: {name}",
            f"{error:.4g} in {report.duration(seconds)}",
            f"exact PCA: {pca.error:.4g}",
            f"{error / pca.variance:.0e} of the variance" if exact else f"{error / pca.error:.3f}×",
        )


def linear_accuracy(codes: tuple[Array, Array], words: data.Split) -> float:
    classifier = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    return 100 * classifier.fit(codes[0], words.y).score(codes[1], words.test_y)


def codes(settings: Settings, name: str) -> None:
    words, (seconds, model) = data.words(name), models.reduction(name, **settings.options)
    error = model.score(Dataset(words.test_x)).reconstruction_error
    pca = ExactPca(model, words.x, words.test_x, 50)
    report.line(
        f"2000 → 50 with tf-idf on {name}: test error",
        f"{error:.4f} in {report.duration(seconds)}",
        f"exact PCA: {pca.error:.4f}",
        f"{error / pca.error:.3f}×",
    )
    ours = linear_accuracy((model.run(words.x), model.run(words.test_x)), words)
    theirs = linear_accuracy(pca.codes, words)
    report.line(
        f"Logistic regression on those codes of {name}",
        f"{ours:.2f}%",
        f"exact PCA: {theirs:.2f}%",
        f"{ours - theirs:+.2f}",
    )


def wordnet_codes(settings: Settings) -> None:
    """2000 → 50 on WordNet: the error, and a linear classifier on the codes."""
    codes(settings, "WordNet")


def news_codes(settings: Settings) -> None:
    """2000 → 50 on 20news: the error, and a linear classifier on the codes."""
    codes(settings, "20news")


def few_labels(settings: Settings) -> None:
    """A classifier stacked on WordNet's encoder, with 500 labelled rows.

    --set reaches the classifiers, and not the encoder. The one that stands alone gets the better
    of tf-idf and the default scaling.
    """
    words, random = data.words("WordNet"), np.random.default_rng(settings.seed)
    encoder, test = models.reduction("WordNet").model, Dataset(words.test_x, words.test_y)
    scores = []
    for _ in range(3):
        chosen = random.permutation(len(words.y))[:500]
        labelled = Dataset(words.x[chosen], words.y[chosen])
        scalings: list[Options] = [{}, {}, {"scale": "tfidf"}]
        classifiers = [Model("classifier", each | settings.options) for each in scalings]
        call("model_set_encoder", classifiers[0], call("model_autoencoder", encoder))
        scores.append([100 * each.fit(labelled).score(test).accuracy for each in classifiers])
    stacked, *others = np.transpose(scores)
    alone = max(others, key=np.mean)
    gains = stacked - alone
    report.line(
        "WordNet with 500 labelled rows, stacked on the encoder; 3 draws",
        f"{stacked.mean():.2f}%",
        f"those rows alone: {alone.mean():.2f}%",
        f"{gains.mean():+.2f} ({gains.min():+.2f} to {gains.max():+.2f})",
    )


def mnist(settings: Settings) -> None:
    """MNIST 784-1000-500-250-30, which may take 15 minutes."""
    images = data.held_out(data.mnist()) if settings.validation else data.mnist()
    options = MNIST_OPTIONS | settings.options
    report.note(" ".join(f"{name}={value}" for name, value in options.items()))
    seconds, model = models.fit("autoencoder", options, Dataset(images.x))
    seen, error = (
        np.square(model.run(x, "reconstruction") - x).sum(axis=1).mean(dtype=np.float64)
        for x in (images.x[:10_000], images.test_x)
    )
    report.note(f"error on 10,000 training rows: {seen:.3f}")
    title = f"MNIST 784-1000-500-250-30, {settings.scored_on} error, 2 threads"
    report.line(title, f"{error:.3f} in {seconds:.0f} s", "Hinton and Salakhutdinov: 3.00")
