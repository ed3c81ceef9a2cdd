"""Measures what integer headers lose against their models, on test rows. Run `make` first.

    python tests/crosscheck/integer_loss.py WORK TABLES [ANOMALIES]

TABLES holds index.tsv, with each table's name and kind, and NAME.train.csv.gz and NAME.test.csv.gz.
ANOMALIES holds .npz files of `train`, `test` and `outlier`. Models that are in WORK are reused.
Both the float call and the call with no float are scored.
"""

import csv
import ctypes
import gzip
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import library as miniml
import numpy as np
from sklearn.metrics import roc_auc_score

WORK = Path(sys.argv[1]).resolve()
START = """#include "m.h"
const int8_t *decimals = m_input_decimals;
void run(const float *x, const int32_t *q, double *y) {"""
CALLS = {
    "classifier": "y[0] = m_predict(x, NULL); y[1] = m_predict_int(q, NULL);",
    "regressor": "float a; int32_t b; m_predict(x, &a); m_predict_int(q, &b); y[0] = a;"
    "y[1] = b * __builtin_powi(10, -m_output_decimals[0]);",
    "detector": "y[0] = m_error(x); y[1] = m_error_int(q);",
}


def command(*words: str | Path) -> None:
    subprocess.run([miniml.COMMAND, *words, "--threads", "1"], check=True, capture_output=True)


def fitted(name: str, kind: str, train: Path) -> ctypes.c_void_p:
    path = WORK / f"{name}.safetensors"
    if not path.exists():
        command("train", kind, train, "-o", path)
    command("export", path, "-o", WORK / "m.h", "--int8", train)
    return miniml.make("model_load", path, None)


def run_header(name: str, kind: str, x: Any) -> Any:
    """The answers of the float call and of the integer call."""
    (WORK / "m.c").write_text(START + CALLS[kind] + "}\n")
    shared = WORK / f"{name}.so"
    subprocess.run(["cc", "-O1", "-shared", "-fPIC", WORK / "m.c", "-o", shared], check=True)
    header = ctypes.CDLL(str(shared))
    decimals = np.array(ctypes.POINTER(ctypes.c_int8).in_dll(header, "decimals")[: x.shape[1]])
    whole = np.rint(x * 10.0**decimals).clip(1 - 2**31, 2**31 - 1).astype(np.int32)
    answers = np.empty((len(x), 2))
    for row in zip(x, whole, answers, strict=True):
        header.run(*map(miniml.convert, row))
    return answers.T


def table_loss(name: str, kind: str, folder: Path) -> Any:
    train, test = WORK / "train.csv", WORK / "test.csv"
    for path in train, test:
        path.write_bytes(gzip.decompress((folder / f"{name}.{path.name}.gz").read_bytes()))
    model = fitted(name, kind, train)
    x, y = miniml.read_for(model, kind, test)
    theirs = run_header(name, kind, x)
    if kind == "classifier":  # whose labels need not count from 0
        ours = np.unique(miniml.read_for(model, kind, train)[1])
        ours = ours[miniml.run(model, miniml.CLASS, x)[:, 0].astype(int)]
        return 100 * (np.mean(ours == y) - np.mean(theirs == y, 1))
    ours = miniml.run(model, miniml.ANSWER, x)[:, 0]
    return 100 * (np.sqrt(np.mean((theirs - y) ** 2, 1) / np.mean((ours - y) ** 2)) - 1)


def detector_loss(path: Path) -> Any:
    data = np.load(path)
    np.save(WORK / "train.npy", data["train"].astype(np.float32))
    model = fitted(path.stem + "_detector", "detector", WORK / "train.npy")
    x = np.ascontiguousarray(data["test"], np.float32)
    ours = roc_auc_score(data["outlier"], miniml.run(model, miniml.ERROR, x)[:, 0])
    theirs = run_header(path.stem + "_detector", "detector", x)
    return [ours - roc_auc_score(data["outlier"], errors) for errors in theirs]


def losses() -> Iterator[tuple[str, str, Any]]:
    folder = Path(sys.argv[2])
    for row in csv.DictReader((folder / "index.tsv").read_text().splitlines(), delimiter="\t"):
        measure = "points of accuracy" if row["kind"] == "classifier" else "% of RMSE"
        yield row["name"], measure, table_loss(row["name"], row["kind"], folder)
    for path in sorted(Path(sys.argv[3]).glob("*.npz")) if len(sys.argv) > 3 else []:
        yield path.stem, "AUC", detector_loss(path)


def main() -> None:
    WORK.mkdir(exist_ok=True)
    found: dict[str, list[Any]] = {}
    for name, measure, lost in losses():
        print(f"{name:20} {lost[0]:8.4f} {lost[1]:8.4f} {measure}", flush=True)
        found.setdefault(measure, []).append(lost)
    for measure, rows in found.items():
        print(f"{measure}: mean {np.mean(rows, 0).round(4)}, worst {np.max(rows, 0).round(4)}")


if __name__ == "__main__":
    main()
