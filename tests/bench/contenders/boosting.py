"""CatBoost, LightGBM and XGBoost with their defaults, and their own handling of text and gaps."""

import functools
from pathlib import Path
from typing import Any

import numpy as np
import pandas

from contenders.native import aligned, bind, time_calls
from work import Array, TableFiles, Turn, timed, verdict


def read(files: TableFiles) -> list[tuple[Any, Array]]:
    """Inputs and targets, for training and then for testing. Text becomes categories."""
    train, test = (
        pandas.read_csv(path, keep_default_na=False, na_values=[""], low_memory=False)
        for path in (files.train, files.test)
    )
    texts = list(train.select_dtypes(exclude="number"))
    for column in {*texts, *([train.columns[-1]] if files.preset == "classifier" else [])}:
        train[column] = train[column].astype("category")
        known = test[column].where(test[column].isin(train[column]))
        test[column] = known.astype(train[column].dtype)
    parts = []
    for frame in (train, test):
        y = frame.pop(frame.columns[-1])
        frame.columns = [f"column{index}" for index in range(frame.shape[1])]  # as all accept
        parts.append((frame, (y.cat.codes if files.preset == "classifier" else y).to_numpy()))
    return parts


def estimator(library: str, preset: str) -> Any:
    """Imports only the library that is asked for, since no environment has them all."""
    kind = preset.title()
    if library == "CatBoost":
        import catboost

        quiet = {"verbose": False, "allow_writing_files": False}
        return getattr(catboost, f"CatBoost{kind}")(thread_count=1, **quiet)
    if library == "LightGBM":
        import lightgbm

        return getattr(lightgbm, f"LGBM{kind}")(n_jobs=1, verbose=-1)
    import xgboost

    return getattr(xgboost, f"XGB{kind}")(n_jobs=1, enable_categorical=True)


def catboost_pool(x: Any, y: Array) -> Any:
    """CatBoost takes no gap among categories, so a gap is one more of them."""
    import catboost

    texts = list(x.select_dtypes("category"))
    return catboost.Pool(x.assign(**{name: x[name].cat.codes for name in texts}), y, texts)


def fit_table(turn: Turn, library: str, files: TableFiles) -> None:
    model = estimator(library, files.preset)
    train, test = read(files)
    given: tuple[Any, ...] = train
    x = test[0]
    if library == "CatBoost":
        given, x = (catboost_pool(*train),), catboost_pool(*test)
    seconds = timed(lambda: model.fit(*given))[0]
    answers = model.predict_proba(x) if files.preset == "classifier" else model.predict(x)
    turn(seconds, verdict(files.preset, answers, test[1]))


# ---- Prediction, on tables of numbers alone ------------------------------------------------------


@functools.cache
def booster(library: str, files: TableFiles) -> Any:
    x, y = read(files)[0]
    model = estimator(library, files.preset).fit(x.to_numpy(np.float32), y)
    return model.booster_ if library == "LightGBM" else model.get_booster()


def predict(library: str, files: TableFiles, x: Array) -> Array:
    """Each package's thinnest way to its C call for a dense matrix."""
    model = booster(library, files)
    y = model.predict(x, num_threads=1) if library == "LightGBM" else model.inplace_predict(x)
    return y.reshape(len(x), -1)


def batch(turn: Turn, library: str, files: TableFiles, x: Array) -> None:
    booster(library, files)
    while turn(timed(lambda: predict(library, files, x))[0], None):
        pass


def rows(turn: Turn, driver: Path, library: str, files: TableFiles, x: Array) -> None:
    """A turn gives the outputs of the C loop, and those of the library's own Python call."""
    model, expected, x = booster(library, files), predict(library, files, x), aligned(x)
    saved = model.model_to_string().encode() if library == "LightGBM" else model.save_raw()
    y = np.zeros(expected.shape)
    runner = bind(driver, "create", bytes(saved), len(saved), *x.shape, y.shape[1], x, y)()
    time_calls(turn, bind(driver, "run", runner), len(x), (y, expected))
