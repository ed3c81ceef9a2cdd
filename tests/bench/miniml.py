"""miniml's handles as Python objects that free themselves."""

import ctypes
import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

from binding import CONSTANTS, call, struct
from work import Array, Layer, Rows

ACTIVATIONS = ("linear", "relu", "sigmoid", "tanh", "softmax", "exp")
PROGRESS = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)


@functools.cache
def pool() -> int:
    """One for the whole process, with a thread for each core that it may use."""
    return call("pool_create", None)


def options(preset: str, values: Mapping[str, object]) -> Any:
    """A true "pool" gives them the process's pool."""
    made, values = struct("options"), dict(values)
    call("options_init_sized", made, ctypes.sizeof(made), CONSTANTS[f"PRESET_{preset.upper()}"])
    made.pool = pool() if values.pop("pool", False) else None
    made.texts = {name: str(value).encode() for name, value in values.items()}  # some are kept
    for name, text in made.texts.items():
        call("options_set", made, name, text)
    return made


def csr_arrays(rows: Rows) -> tuple[Array, Array, Array]:
    """Starts, indexes and values, in the types that miniml takes."""
    csr = scipy.sparse.csr_array(rows).sorted_indices()
    return csr.indptr.astype(np.uintp), csr.indices.astype(np.uint32), csr.data.astype(np.float32)


class Handle:
    """Owns a C object, and keeps alive whatever that object points into."""

    def __init__(self, kind: str, address: int, *kept: object) -> None:
        self.kind, self.kept = kind, kept
        self._as_parameter_ = ctypes.c_void_p(address)

    def __del__(self) -> None:
        if hasattr(self, "kind"):
            call(f"{self.kind}_free", self)


def view(rows: Rows, **settings: object) -> Handle:
    """A matrix over dense or sparse rows."""
    chosen = options("classifier", settings)
    if scipy.sparse.issparse(rows):
        arrays = csr_arrays(rows)
        return Handle("matrix", call("matrix_view_sparse", *arrays, *rows.shape, chosen), arrays)
    cells = np.ascontiguousarray(rows, np.float32)
    return Handle("matrix", call("matrix_view", cells, *cells.shape, cells.shape[1], chosen), cells)


def to_array(matrix: Handle | int) -> Array:
    cells = np.empty((call("matrix_rows", matrix), call("matrix_columns", matrix)), np.float32)
    for index, row in enumerate(cells):
        call("matrix_get_row", matrix, index, row)
    return cells


class Dataset(Handle):
    """Rows with their int labels, their float targets or neither."""

    def __init__(self, x: Rows, y: Array | None = None) -> None:
        self.inputs = view(x)
        labels = y.astype(np.int32) if y is not None and y.dtype.kind in "iu" else None
        targets = view(y.reshape(len(y), -1)) if y is not None and labels is None else None
        self.answers = [each for each in (labels, targets) if each is not None]
        super().__init__("dataset", call("dataset_view", self.inputs, labels, targets, None))


def read(path: Path, preset: str, **settings: object) -> Handle:
    return Handle("dataset", call("dataset_read", str(path), options(preset, settings)))


class Model(Handle):
    """A classifier, regressor or autoencoder. `on_epoch` sees the last stage's ended epochs."""

    def __init__(
        self,
        preset: str,
        settings: Mapping[str, object],
        on_epoch: Callable[[Any], None] | None = None,
    ) -> None:
        def progress(_context: int, address: int) -> int:
            seen = struct("progress", address)
            if on_epoch and seen.epoch_ended and seen.stage + 1 == seen.stage_count:
                on_epoch(seen)
            return 0

        self.preset = preset
        chosen, callback = options(preset, settings), PROGRESS(progress)
        if on_epoch:
            chosen.progress = ctypes.cast(callback, ctypes.c_void_p)
        super().__init__("model", call("model_create", chosen), callback)

    @property
    def summary(self) -> Any:
        return struct("summary", call("model_summary", self))

    def prepare(self, data: Dataset) -> "Model":
        typed = call(f"model_{self.preset}", self)
        call(f"{self.preset}_prepare", typed, data.inputs, *data.answers)
        return self

    def fit(self, data: Handle) -> "Model":
        call("model_fit", self, data, None)
        return self

    def score(self, data: Handle) -> Any:
        scores = struct("scores")
        call("model_score", self, data, scores)
        return scores

    def run(self, x: Rows, output: str = "answer") -> Array:
        wanted = CONSTANTS[f"OUTPUT_{output.upper()}"]
        return to_array(Handle("matrix", call("model_run", self, wanted, view(x))))


def shapes(model: Handle | int) -> list[Any]:
    summary, size = struct("summary", call("model_summary", model)), ctypes.sizeof(struct("layer"))
    return [struct("layer", summary.layers + index * size) for index in range(summary.layer_count)]


def layers(model: Handle | int) -> list[Layer]:
    found = []
    for index, shape in enumerate(shapes(model)):
        weights = np.empty((shape.outputs, shape.inputs), np.float32)
        biases = np.empty(shape.outputs, np.float32)
        call("model_get_layer", model, index, weights, biases)
        found.append(Layer(weights, biases, ACTIVATIONS[shape.activation]))
    return found
