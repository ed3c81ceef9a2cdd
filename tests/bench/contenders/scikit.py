"""scikit-learn and pandas."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.datasets import load_svmlight_file
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from work import Array, Fold, Rows, Table, Turn, score_folds, take_turns, timed, verdict

warnings.simplefilter("ignore", ConvergenceWarning)


def pipeline(table: Table, seed: int) -> tuple[Any, Array]:
    """An expert's default pipeline, with only the steps that the table needs, and its input."""
    gaps = [SimpleImputer(strategy="median")] if np.isnan(table.numbers).any() else []
    steps, x, count = [*gaps, StandardScaler()], table.numbers, table.numbers.shape[1]
    if table.texts.size:
        one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)  # a gap is a category
        parts = [("numbers", make_pipeline(*steps), slice(0, count))]
        steps = [ColumnTransformer([*parts, ("texts", one_hot, slice(count, None))])]
        x = np.hstack([x.astype(object), table.texts.astype(object)])
    network = MLPRegressor if table.preset == "regressor" else MLPClassifier
    return make_pipeline(*steps, network(random_state=seed)), x


def folds(turn: Turn, table: Table, turns: list[list[Fold]]) -> None:
    def fit(fold: Fold) -> tuple[float, float, float]:
        model, x = pipeline(table, fold.seed)
        rows = x[fold.train], table.y[fold.train]
        seconds = timed(lambda: model.fit(*rows))[0]
        x, y = x[fold.test], table.y[fold.test]
        if table.preset == "regressor":
            loss, _ = verdict(table.preset, model.predict(x), y)
        else:
            columns = np.where(np.isin(y, model.classes_), np.searchsorted(model.classes_, y), -1)
            loss, _ = verdict(table.preset, model.predict_proba(x), columns)
        return seconds, model.score(x, y), loss

    score_folds(turn, turns, fit)


def pca(turn: Turn, x: Rows, components: int, solver: str) -> None:
    model = PCA(components, svd_solver=solver, random_state=0)
    take_turns(turn, lambda: model.fit(x), lambda fitted: fitted.components_)


def read_csv(turn: Turn, path: Path, engine: str) -> None:
    """A turn gives each input column's mean."""
    import pandas  # only one of the environments has it

    take_turns(
        turn,
        lambda: pandas.read_csv(path, dtype=np.float32, engine=engine),
        lambda frame: frame.to_numpy()[:, :-1].mean(axis=0, dtype=np.float64),
    )


def read_libsvm(turn: Turn, path: Path) -> None:
    """A turn gives each column's mean."""
    take_turns(
        turn,
        lambda: load_svmlight_file(path, dtype=np.float32, zero_based=False)[0],
        lambda x: np.ravel(x.astype(np.float64).mean(axis=0)),
    )
