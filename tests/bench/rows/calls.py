"""The time of every public call and every verb of the command, on a small and a large input."""

import contextlib
import ctypes
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

import binding
import command
import data
import miniml
import places
import report
from binding import CONSTANTS, call
from report import Settings
from work import Array, Options, timed

SIZES = ((200, 12), (10_000, 200))
LEAST_SECONDS = 0.01  # a call is repeated for this long, and its best time is kept
NETWORK: Options = {"epochs": 2, "layers": "64,8"}  # fits are short, so that set-up shows


class Stopwatch:
    """Makes calls as binding.call does, and keeps each one's time."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self.made: list[tuple[str, int]] = []

    def __call__(self, name: str, *arguments: Any, repeats: int = 100) -> Any:
        kind = binding.made_kind(name)
        times: list[float] = []
        while True:
            seconds, result = timed(lambda: call(name, *arguments))
            times.append(seconds)
            if sum(times) >= LEAST_SECONDS or len(times) == repeats:
                break
            if kind:
                call(f"{kind}_free", result)
        self.seconds[name] = min(times)
        self.made += [(kind, result)] if kind else []
        return result

    def free(self) -> None:
        """Frees what the calls made, and keeps the slowest of each kind."""
        for kind, address in reversed(self.made):
            name = f"{kind}_free"
            seconds = timed(lambda: call(name, address))[0]  # noqa: B023
            self.seconds[name] = max(seconds, self.seconds.get(name, 0))


class Inputs:
    """One size of rows in each form that calls take, with a folder and room for results."""

    def __init__(self, folder: str, rows: int, columns: int) -> None:
        self.folder, self.cells = folder, data.noise(rows, columns, 0.3)
        self.labels = data.learnable_labels(self.cells, 3)
        self.x, self.y = miniml.view(self.cells), miniml.view(self.cells[:, :1])
        self.room: Array = np.zeros(max(rows, 64 * columns), np.float64)
        self.count = np.zeros(1, np.uintp)
        self.csv = self.path("rows.csv")
        data.write_csv(self.csv, self.cells, self.labels)

    def path(self, name: str) -> str:
        return str(Path(self.folder, name))


def matrix_calls(time: Stopwatch, given: Inputs) -> None:
    cells, x, (rows, columns) = given.cells, given.x, given.cells.shape
    result = time("matrix_create", rows, columns, None)
    time("matrix_from_floats", cells, rows, columns, None)
    time("matrix_from_doubles", cells.astype(np.float64), rows, columns, None)
    time("matrix_view", cells, rows, columns, columns, None)
    time("matrix_view_sparse", *miniml.csr_arrays(cells), rows, columns, None)
    time("matrix_rows", x)
    time("matrix_columns", x)
    time("matrix_row", x, 1)
    time("matrix_get", x, 1, 1, given.room)
    time("matrix_get_row", x, 1, given.room)
    time("matrix_set", result, 1, 1, 0.5)
    time("matrix_select", x, np.random.default_rng(0).permutation(rows).astype(np.uintp), rows)
    time("matrix_transpose", x)
    time("matrix_product", result, x, miniml.view(data.noise(columns, columns)), 0)
    for name in ("add", "subtract", "multiply"):
        time(f"matrix_{name}", result, x, x)
    time("matrix_scale", result, x, 2.0)
    time("matrix_moments", x, given.room, given.room[columns:])
    time("matrix_split", x, given.labels, 0.2, 1, given.room, given.count)
    time("matrix_write", x, given.path("matrix.csv"))


def typed_calls(time: Stopwatch, given: Inputs) -> int:
    """Gives the fitted autoencoder."""
    x, labels, scores = given.x, given.labels, binding.struct("scores")
    kinds: dict[str, list[Any]] = {
        "classifier": [labels],
        "regressor": [given.y],
        "autoencoder": [],
    }
    fitted = {}
    for kind, answers in kinds.items():
        fitted[kind] = model = time(f"{kind}_create", miniml.options(kind, NETWORK))
        for name in ("prepare", "partial_fit", "fit"):
            time(f"{kind}_{name}", model, x, *answers)
        time(f"{kind}_score", model, x, *answers, scores)
        time(f"{kind}_save", model, given.path(kind))
        time(f"{kind}_load", given.path(kind), None)
        time(f"model_{kind}", time(f"{kind}_model", model))
    classifier, regressor, autoencoder = fitted.values()
    scratch = np.empty(call("model_scratch_size", call("classifier_model", classifier)), np.uint8)
    time("classifier_predict", classifier, x, given.room)
    time("classifier_predict_row", classifier, given.cells, given.room, scratch)
    time("classifier_probabilities", classifier, x)
    time("classifier_confusion", classifier, x, labels, given.room)
    time("classifier_review", classifier, x, labels, given.room, given.count)
    time("regressor_predict", regressor, x)
    time("autoencoder_decode", autoencoder, time("autoencoder_encode", autoencoder, x))
    time("autoencoder_reconstruct", autoencoder, x)
    time("autoencoder_errors", autoencoder, x, given.room)
    pca = time("pca_fit", x, 8, None)
    time("model_pca", time("pca_model", pca))
    time("pca_decode", pca, time("pca_project", pca, x))
    time("pca_reconstruct", pca, x)
    time("pca_score", pca, x, scores)
    return autoencoder


def model_calls(time: Stopwatch, given: Inputs, autoencoder: int) -> tuple[int, int]:
    """Gives a classifier, and the dataset that it was fitted on."""
    options, scores = miniml.options("classifier", NETWORK), binding.struct("scores")
    table = time("dataset_read", given.csv, options)
    model = time("model_create", options)
    time("model_fit", model, table, None)
    time("dataset_read_like", given.csv, table, options)
    time("dataset_read_for", given.csv, model, options)
    text = Path(given.csv).read_bytes()
    time("dataset_read_memory", text, len(text), None, options)
    test = np.zeros(1, np.uintp)
    time("dataset_split", test, table, 0.2, 1, repeats=1)
    call("dataset_free", int(test[0]))
    time("dataset_view", given.x, given.labels, None, None)
    time("dataset_contents", table)
    time("dataset_label_name", table, 0)
    time("dataset_target_name", table, 0)
    time("dataset_target_column", table, 0)
    time("model_summary", model)
    time("model_input_name", model, 0)
    time("model_label_name", model, 0)
    time("model_get_options_sized", model, options, ctypes.sizeof(options))
    time("model_set_options", model, options)
    time("model_set_encoder", time("model_create", options), autoencoder)
    time("model_score", model, table, scores)
    time("model_cross_validate", model, table, 3, scores)
    time("model_get_layer", model, 0, given.room, None)
    time("model_set_layer", model, 0, given.room, None)
    time("model_get_scaling", model, 0, given.room, given.room[given.cells.shape[1] :])
    time("model_far_cells", model, table, None, 0, given.count)
    time("model_width", model, 0)
    time("model_run", model, 0, given.x)
    scratch = np.empty(time("model_scratch_size", model), np.uint8)
    time("model_run_row", model, 0, given.cells, given.room, scratch)
    _, indexes, values = miniml.csr_arrays(given.cells[:1])
    time("model_run_sparse_row", model, 0, indexes, values, len(values), given.room, scratch)
    return model, table


@contextlib.contextmanager
def c_stream() -> Iterator[ctypes.c_void_p]:
    libc = ctypes.CDLL(None)
    libc.tmpfile.restype = ctypes.c_void_p
    stream = ctypes.c_void_p(libc.tmpfile())
    yield stream
    libc.fclose(stream)


def table_calls(time: Stopwatch, given: Inputs, table: int) -> None:
    """These are timed on the default table model, with its curves and members."""
    model = time("model_create", miniml.options("classifier", {"epochs": 2}))
    why = np.zeros(1, np.uintp)
    call("model_fit", model, table, None)
    explainer = time("explainer_create", model)
    time("explain_row", explainer, given.x, 1, -1, why)
    time("explain_dataset", explainer, table, None, why)
    time("explainer_plot", explainer, given.path("shares.svg"))
    with c_stream() as stream:
        time("explainer_print", explainer, stream)
    time("model_copy", model)
    time("model_export_int8", model, given.path("int8.h"), given.x, None)
    cells = [
        [ctypes.create_string_buffer(text.encode()) for text in (f"column{index}", f"{cell:.5g}")]
        for index, cell in enumerate(given.cells[0])
    ]
    fields = (binding.TYPES["miniml_field"] * len(cells))()
    for field, texts in zip(fields, cells, strict=True):
        field.name, field.text = map(ctypes.addressof, texts)
    record = time("record_create", model)
    time("record_set", record, fields, len(cells))
    time("record_unseen", record, 0)
    time("record_run", record, 0, given.room)
    time("explain_record", explainer, record, -1, why)
    time("record_learn", record, model, np.ones(1, np.float32))


def stream_calls(time: Stopwatch, given: Inputs) -> None:
    options, target = miniml.options("classifier", NETWORK), np.ones(1, np.float32)
    model = time("model_create_shaped", given.cells.shape[1], 3, options)
    _, indexes, values = miniml.csr_arrays(given.cells[:1])
    time("model_learn_row", model, given.cells, target)
    time("model_learn_sparse_row", model, indexes, values, len(values), target)
    time("classifier_add_class", call("model_classifier", model), 3, None, repeats=1)


def save_as_pytorch(model: int, path: str) -> None:
    state: dict[str, Array] = {}
    for index, layer in enumerate(miniml.layers(model)):
        state |= {f"{2 * index}.weight": layer.weights, f"{2 * index}.bias": layer.biases}
    safetensors.numpy.save_file(state, path)


def file_calls(time: Stopwatch, given: Inputs, model: int, table: int, autoencoder: int) -> None:
    path = given.path("model.safetensors")
    time("model_save", model, path)
    time("model_load", path, None)
    memory = np.empty(Path(path).stat().st_size, np.uint8)
    time("model_save_memory", model, memory, len(memory), given.count)
    time("model_load_memory", memory, len(memory), None)
    time("model_export", model, given.path("model.h"))
    time("model_write_results", model, 0, table, given.path("results.csv"))
    time("model_plot_loss", model, given.path("loss.svg"))
    time("model_plot_codes", call("autoencoder_model", autoencoder), table, given.path("codes.svg"))
    with c_stream() as stream:
        time("model_print_results", model, 0, table, stream)
        time("model_print_json", model, stream)
    activations = np.array([each.activation for each in miniml.shapes(model)], np.intc)
    save_as_pytorch(model, path)
    time("model_import", path, activations, len(activations), miniml.options("classifier", {}))
    call("classifier_partial_fit", call("model_classifier", model), given.x, given.labels)
    time("model_save_checkpoint", model, path)


def time_calls(given: Inputs) -> dict[str, float]:
    time, options = Stopwatch(), binding.struct("options")
    time("version")
    time("isa")
    time("options_init_sized", options, ctypes.sizeof(options), CONSTANTS["PRESET_CLASSIFIER"])
    time("options_set", options, "layers", "1000,500,50")
    time("options_name", 0)
    time("options_help", 0)
    time("options_word", "scale", 0)
    time("pool_create", None)
    matrix_calls(time, given)
    autoencoder = typed_calls(time, given)
    model, table = model_calls(time, given, autoencoder)
    table_calls(time, given, table)
    stream_calls(time, given)
    file_calls(time, given, model, table, autoencoder)
    time.free()
    return time.seconds


def time_verbs(given: Inputs) -> dict[str, float]:
    """Classifiers and regressors are the default table model, with fewer epochs."""
    state = {"0.weight": data.noise(64, given.cells.shape[1]), "2.weight": data.noise(1, 64)}
    biases = {f"{name[0]}.bias": weights[:, 0].copy() for name, weights in state.items()}
    safetensors.numpy.save_file(state | biases, given.path("state"))
    lines = {
        "train classifier": "rows.csv -o classifier --epochs 2",
        "train regressor": "rows.csv -o regressor --epochs 2",
        "train autoencoder": "rows.csv -o autoencoder --target label --layers 64,8 --epochs 2",
        "train detector": "rows.csv -o detector --target label --epochs 2",
        "train pca": "rows.csv -o pca --target label --layers 8",
        "predict": "classifier rows.csv -o out.csv",
        "encode": "autoencoder rows.csv -o out.csv",
        "reconstruct": "autoencoder rows.csv -o out.csv",
        "reconstruct --errors": "detector rows.csv -o out.csv",
        "eval": "classifier rows.csv",
        "explain": "classifier rows.csv",
        "explain --rows": "classifier rows.csv",
        "export": "classifier -o out.onnx",
        "export --int8 rows.csv": "classifier -o out.h",
        "import regressor": "state -o imported --activations relu,linear",
        "info": "classifier",
    }
    usage = subprocess.check_output([places.COMMAND, "--help"], text=True)
    timed_verbs = {verb.split()[0] for verb in lines}
    if untimed := set(re.findall(r"^  miniml (\w+)", usage, re.MULTILINE)) - timed_verbs:
        raise RuntimeError(f"these verbs are not timed: {', '.join(sorted(untimed))}")
    return {
        verb: min(command.run(given.folder, f"{verb} {rest}").seconds for _ in range(2))
        for verb, rest in lines.items()
    }


def show(prefix: str, measure: Any) -> set[str]:
    """Prints the slowest first, and gives their names."""
    results = []
    for rows, columns in SIZES:
        with tempfile.TemporaryDirectory(dir=places.SCRATCH) as folder:
            results.append(measure(Inputs(folder, rows, columns)))
    for name in sorted(results[-1], key=results[-1].get, reverse=True):
        times = (
            f"{report.duration(seconds[name])} on {rows:,} × {columns}"
            for seconds, (rows, columns) in zip(results, SIZES, strict=True)
        )
        report.line(f"`{prefix}{name}`", "; ".join(times))
    return set(results[-1])


def calls(_: Settings) -> None:
    """Every public call. Each time includes a few microseconds of Python."""
    if untimed := set(binding.CALLS) - show("miniml_", time_calls):
        raise RuntimeError(f"these calls are not timed: {', '.join(sorted(untimed))}")


def verbs(_: Settings) -> None:
    """Every verb of the command, from start to exit."""
    show("miniml ", time_verbs)
