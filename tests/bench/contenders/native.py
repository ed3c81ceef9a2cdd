"""Rows and products that run in the C loops of drivers/: miniml's and its peers' alike."""

import ctypes
import functools
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

import miniml
from binding import call
from miniml import Handle
from work import Array, Layer, Options, Product, Rows, Turn, seconds_each, take_turns

ROW_SECONDS, PRODUCT_SECONDS = 0.1, 0.003  # the least that one timing lasts
XSMM_CELLS = 2**18  # LIBXSMM is for operands that stay in the cache

Loop = Callable[[int], int]  # repeats the work, and gives 0 on success


def bind(driver: Path, name: str, *arguments: Any) -> Any:
    """A driver's function, with its last arguments given. Each is a size_t or a pointer."""

    def to_c(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return value.ctypes.data_as(ctypes.c_void_p)  # which keeps the array alive
        return ctypes.c_size_t(value) if isinstance(value, int) else value

    function, last = ctypes.CDLL(str(driver))[name], [to_c(each) for each in arguments]
    function.restype = ctypes.c_size_t if name == "create" else ctypes.c_int
    return lambda *first: function(*map(ctypes.c_size_t, first), *last)


def aligned(cells: Array) -> Array:
    """A float32 copy that starts on a cache line."""
    block = np.empty(cells.size + 16, np.float32)
    copy = block[-block.ctypes.data % 64 // 4 :][: cells.size].reshape(cells.shape)
    copy[...] = cells
    return copy


# ---- Rows: a turn gives the seconds of one call, and every row's outputs -------------------------


def time_calls(turn: Turn, loop: Loop, calls: int, y: object) -> None:
    if loop(1):
        raise RuntimeError("a row was refused")
    while turn(seconds_each(loop, ROW_SECONDS) / calls, y):
        pass


def load(path: Path, threads: int) -> Handle:
    options = miniml.options("classifier", {"threads": threads})
    return Handle("model", call("model_load", str(path), options))


def miniml_rows(turn: Turn, driver: Path, path: Path, x: Rows) -> None:
    model, rows = load(path, 1), x.shape[0]
    y = np.zeros((rows, call("model_width", model, 0)), np.float32)
    scratch = np.empty(call("model_scratch_size", model), np.uint8)
    if scipy.sparse.issparse(x):
        loop = bind(driver, "run_sparse_rows", rows, *miniml.csr_arrays(x), y, model, scratch)
    else:
        loop = bind(driver, "run_rows", rows, aligned(x), y, model, scratch)
    time_calls(turn, loop, rows, y)


def miniml_batch(turn: Turn, path: Path, x: Rows, threads: int) -> None:
    model, matrix = load(path, threads), miniml.view(x)
    take_turns(turn, lambda: Handle("matrix", call("model_run", model, 0, matrix)), miniml.to_array)


def fann_rows(turn: Turn, driver: Path, layers: list[Layer], x: Array, training: Array) -> None:
    """The rows are standardised as `training` is."""
    weights = np.concatenate([np.c_[each.weights, each.biases].ravel() for each in layers])
    network = bind(driver, "create", x.shape[1], len(layers[0].biases), weights)()
    y, scaled = np.zeros((len(x), 1), np.float32), np.empty_like(x[0])
    scaling = training.mean(axis=0), 1 / training.std(axis=0)
    loop = bind(driver, "run_rows", len(x), aligned(x), y, network, *scaling, scaled)
    time_calls(turn, loop, len(x), y)


def onnx_rows(
    turn: Turn, driver: Path, graph: bytes, x: Array, outputs: int, rows: int, threads: int
) -> None:
    """Each call takes `rows` rows."""
    x, y, calls = aligned(x), aligned(np.zeros((len(x), outputs))), len(x) // rows
    shape = calls, rows, x.shape[1], outputs
    runner = bind(driver, "create", graph, len(graph), threads, *shape, x, y)()
    time_calls(turn, bind(driver, "run", runner), calls, y)


# ---- Products: a turn gives each one's seconds, and a sample of its cells ------------------------


@functools.cache
def normal(cells: int, seed: int) -> Array:
    return aligned(np.random.default_rng(seed).standard_normal(cells, np.float32))


def operands(product: Product) -> tuple[Array, Array]:
    rows, columns, depth, transpose = product
    a = normal(rows * depth, 0).reshape((depth, rows) if transpose & 1 else (rows, depth))
    b = normal(depth * columns, 1).reshape((columns, depth) if transpose & 2 else (depth, columns))
    return a, b


def time_products(turn: Turn, cases: list[tuple[Loop, Array]]) -> None:
    """A product that a library refuses takes for ever."""
    while True:
        seconds = [np.inf if loop(1) else seconds_each(loop, PRODUCT_SECONDS) for loop, _ in cases]
        if not turn(np.array(seconds), [c.ravel()[:: c.size // 97 + 1].copy() for _, c in cases]):
            return


def peak(turn: Turn, driver: Path) -> None:
    """Gives the seconds of one floating-point operation on one core, from the best short burst."""
    loop = bind(driver, "run", aligned(np.linspace(0.25, 0.75, 80)))
    turn(min(seconds_each(loop, 0.001) for _ in range(200)) / bind(driver, "flops")(), None)


def miniml_products(turn: Turn, driver: Path, products: list[Product], chosen: Options) -> None:
    cases, options = [], miniml.options("classifier", chosen)
    for product in products:
        c = Handle("matrix", call("matrix_create", product.rows, product.columns, options))
        a, b = (miniml.view(each, **chosen) for each in operands(product))
        cells = (ctypes.c_float * math.prod(product[:2])).from_address(call("matrix_row", c, 0))
        cases.append((bind(driver, "multiply", product.transpose, a, b, c), np.asarray(cells)))
    time_products(turn, cases)


def peer_products(turn: Turn, driver: Path, products: list[Product], blas: Path | None) -> None:
    """Through the BLAS in the file `blas`, or else through LIBXSMM."""
    last = ctypes.CDLL(str(blas)).cblas_sgemm if blas else aligned(np.zeros(XSMM_CELLS))
    cases = []
    for product in products:
        (a, b), c = operands(product), aligned(np.zeros(product[:2]))
        loop = bind(driver, "multiply", *product, a, b, c, last)
        cases.append((loop if blas or max(a.size, b.size) <= XSMM_CELLS else lambda _: 1, c))
    time_products(turn, cases)
