"""The tables that the classifier and the regressor are judged on."""

import csv
import gzip

import numpy as np
import pandas
from sklearn import datasets

import places
from work import Array, Table, TableFiles


def table(name: str, x: Array, y: Array) -> Table:
    return Table(name, x.astype(np.float64), np.empty((len(y), 0), str), y)


def published(file: str, target: int | str = -1, drop: tuple[int | str, ...] = ()) -> Table:
    """A file under tables/. Those that end in .csv have a header; wine quality is a regression."""
    wine = file.startswith("winequality")
    frame = pandas.read_csv(
        places.outside(f"tables/{file}"),
        sep=";" if wine else ",",
        header=0 if file.endswith(".csv") else None,
        na_values=["?"],
    ).drop(columns=list(drop))
    target = frame.columns[target] if isinstance(target, int) else target
    frame = frame.dropna(subset=target)
    y = frame.pop(target).to_numpy()
    return Table(
        file.split(".")[0],
        frame.select_dtypes("number").to_numpy(np.float64),
        frame.select_dtypes(exclude="number").fillna("").to_numpy(str),
        y.astype(np.float64) if wine else np.unique(y, return_inverse=True)[1],
    )


def breast_cancer() -> Table:
    found = table("breast cancer", *datasets.load_breast_cancer(return_X_y=True))
    return found._replace(numbers=found.numbers.astype(np.float32))


def numeric() -> list[Table]:
    return [
        published("wdbc.data", 0, (0,)),
        published("breast-cancer-wisconsin.data", -1, (0,)),
        *map(published, ("iris.data", "ionosphere.data", "sonar.all-data", "spambase.data")),
        published("letter-recognition.data", 0),
        table("digits", *datasets.load_digits(return_X_y=True)),
        table("wine", *datasets.load_wine(return_X_y=True)),
    ]


def regression() -> list[Table]:
    return [
        *map(published, ("winequality-red.csv", "winequality-white.csv")),
        table("diabetes", *datasets.load_diabetes(return_X_y=True)),
    ]


def sample(whole: Table, rows: int) -> Table:
    kept = np.random.default_rng(0).permutation(len(whole.y))[:rows]
    return Table(f"{whole.name}, {rows} rows", *(each[kept] for each in whole[1:]))


def roughen(clean: Table, text_columns: int, gaps: float) -> Table:
    """Turns the first columns into 3 to 8 unordered words, and empties a share of all cells."""
    random = np.random.default_rng(0)
    texts = np.empty((len(clean.y), text_columns), "U8")
    for index, column in enumerate(clean.numbers.T[:text_columns]):
        words = np.array([f"kind_{letter}" for letter in "abcdefgh"[: random.integers(3, 9)]])
        edges = np.quantile(column, np.arange(1, len(words)) / len(words))
        texts[:, index] = random.permutation(words)[np.searchsorted(edges, column)]
    numbers = clean.numbers[:, text_columns:].copy()
    numbers[random.random(numbers.shape) < gaps] = np.nan
    texts[random.random(texts.shape) < gaps] = ""
    return Table(f"{clean.name}, {text_columns} text, {gaps:.0%} gaps", numbers, texts, clean.y)


def generated(rows: int, columns: int, useful: int, classes: int, wrong: float) -> Table:
    """Gaussian clusters among noise columns, with a share of labels drawn at random."""
    x, y = datasets.make_classification(
        rows, columns, n_informative=useful, n_classes=classes, flip_y=wrong, random_state=0
    )
    return table(f"{classes} clustered classes, {rows} × {columns}", x, y)


def further() -> list[Table]:
    """Small, many-class, worded and gappy tables."""
    letters = published("letter-recognition.data", 0)
    digits = table("digits", *datasets.load_digits(return_X_y=True))
    wine = published("winequality-red.csv")
    rings = datasets.make_gaussian_quantiles(
        n_samples=400, n_features=4, n_classes=4, random_state=0
    )
    return [
        published("penguins.csv", "species"),
        published("penguins.csv", "sex")._replace(name="penguins' sex"),
        sample(published("penguins.csv", "island")._replace(name="penguins' island"), 150),
        sample(letters, 500),
        roughen(sample(letters, 1500), 5, 0.05),
        sample(digits, 100),
        roughen(sample(published("spambase.data"), 300), 0, 0.1),
        sample(wine._replace(name="red wine grades", y=np.clip(wine.y, 5, 7).astype(int)), 600),
        roughen(generated(100, 10, 5, 2, 0.02), 2, 0.05),
        roughen(generated(600, 20, 8, 4, 0.1), 6, 0.1),
        roughen(generated(1200, 16, 12, 15, 0.01), 4, 0.02),
        generated(200, 100, 10, 2, 0.02),
        table("4 nested rings, 400 × 4", *rings),
    ]


def real_presets() -> dict[str, str]:
    """The name and kind of each table under real_tables/."""
    with places.outside("real_tables/index.tsv").open() as index:
        return {each["name"]: each["kind"] for each in csv.DictReader(index, delimiter="\t")}


def real(name: str, validation: bool = False) -> TableFiles:
    """Unpacks a table. With `validation`, a fixed quarter of its training rows are the test."""

    def records(part: str) -> list[list[str]]:
        with gzip.open(
            places.outside(f"real_tables/{name}.{part}.csv.gz"), "rt", newline=""
        ) as file:
            return list(csv.reader(file))

    preset, (header, *train) = real_presets()[name], records("train")
    if validation:
        held = np.random.default_rng(0).permutation(len(train)) < len(train) // 4
        train, test = ([train[at] for at in np.flatnonzero(part)] for part in (~held, held))
    else:
        test = records("test")[1:]
    stem = f"{name}.held-out" if validation else name
    paths = [places.SCRATCH / f"{stem}.{part}.csv" for part in ("train", "test")]
    for path, rows in zip(paths, (train, test), strict=True):
        with path.open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([header, *rows])
    return TableFiles(name, preset, *paths)
