"""As much of miniml's public API as the cross-checks need, through ctypes. Nothing is freed."""

import ctypes
import sys
from ctypes import byref, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

PRESETS = ["classifier", "regressor", "autoencoder", "pca", "classic-classifier"]
PRESETS += ["classic-autoencoder", "detector"]
ACTIVATIONS = ["linear", "relu", "sigmoid", "tanh", "softmax"]
ANSWER, CLASS, RECONSTRUCTION, ERROR, RAW, SCALED = range(6)

COMMAND = Path("build/miniml").resolve()
library = ctypes.CDLL("lib/libminiml." + ("dylib" if sys.platform == "darwin" else "so"))
library.miniml_model_width.restype = c_size_t
library.miniml_model_scratch_size.restype = c_size_t
library.miniml_matrix_columns.restype = c_size_t
viewed: list[Any] = []  # what matrices and options point to


class Contents(ctypes.Structure):
    """The first fields of miniml_contents."""

    _fields_ = (
        ("inputs", c_void_p),
        ("labels", ctypes.POINTER(ctypes.c_int)),
        ("targets", c_void_p),
        ("weights", c_void_p),
        ("rows", c_size_t),
    )


library.miniml_dataset_contents.restype = ctypes.POINTER(Contents)


class MinimlError(Exception):
    pass


def convert(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        return c_void_p(argument.ctypes.data)
    if isinstance(argument, str | Path):
        return bytes(Path(argument))
    return c_size_t(argument) if isinstance(argument, int) else argument


def call(name: str, *arguments: Any) -> None:
    error = ctypes.create_string_buffer(512)
    if getattr(library, "miniml_" + name)(*map(convert, arguments), error):
        raise MinimlError(error.raw[4:].split(b"\0")[0].decode())


def make(name: str, *arguments: Any) -> c_void_p:
    handle = c_void_p()
    call(name, byref(handle), *arguments)
    return handle


def options(preset: str, **settings: Any) -> Any:
    block = (ctypes.c_uint64 * 256)()
    library.miniml_options_init_sized(block, c_size_t(ctypes.sizeof(block)), PRESETS.index(preset))
    for name, value in settings.items():
        viewed.append(str(value).encode())
        call("options_set", block, name, viewed[-1])
    return block


def matrix(cells: Any) -> c_void_p:
    viewed.append(np.array(cells, np.float32, order="C"))
    return make("matrix_view", viewed[-1], *cells.shape, cells.shape[1], None)


def fit(preset: str, x: Any, y: Any, **settings: Any) -> c_void_p:
    if preset == "pca":
        return make("pca_fit", matrix(x), 3, options(preset, **settings))
    labels = y.astype(np.intc) if preset.endswith("classifier") else None
    targets = matrix(y) if preset == "regressor" else None
    model = make("model_create", options(preset, **settings))
    call("model_fit", model, make("dataset_view", matrix(x), labels, targets, None), None)
    return model


def run(model: c_void_p, output: int, x: Any) -> Any:
    result = np.empty((len(x), library.miniml_model_width(model, output)), np.float32)
    scratch = ctypes.create_string_buffer(library.miniml_model_scratch_size(model))
    for row, into in zip(np.ascontiguousarray(x, np.float32), result, strict=True):
        call("model_run_row", model, output, row, into, scratch)
    return result


def read_for(model: c_void_p, preset: str, path: Path) -> tuple[Any, Any]:
    """A file's inputs, as the model takes them, and its labels or first target."""
    data = library.miniml_dataset_contents(make("dataset_read_for", path, model, options(preset)))[
        0
    ]

    def cells(address: int) -> Any:
        source = c_void_p(address)
        result = np.empty((data.rows, library.miniml_matrix_columns(source)), np.float32)
        for index, row in enumerate(result):
            call("matrix_get_row", source, index, row)
        return result

    y = np.array(data.labels[: data.rows]) if data.labels else cells(data.targets)[:, 0]
    return cells(data.inputs), y


def import_state(path: Path, preset: str, activations: list[str]) -> c_void_p:
    codes = np.array([ACTIVATIONS.index(name) for name in activations], np.intc)
    return make("model_import", path, codes, len(codes), options(preset))
