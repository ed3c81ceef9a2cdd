"""Prediction against FANN and ONNX Runtime, all called from C, on the same trained weights."""

from pathlib import Path

import onnx

import data
import miniml
import models
import places
import report
from binding import call
from miniml import Dataset, Model
from report import Settings
from turns import Contender, Record, race
from work import Array, Layer, Options, Rows, dense

ROWS = 256  # different rows in a loop, so that no pattern of zeros is learnt by the CPU
TOLERANCE = 1e-3


def saved(model: Model) -> Path:
    path = places.SCRATCH / "model.safetensors"
    call("model_save", model, str(path))
    return path


def single_rows(model: Model, x: Rows, name: str = "miniml") -> Contender:
    return Contender(name, "native.miniml_rows", (places.driver("miniml"), saved(model), x))


def graph(layers: list[Layer], rows: int) -> bytes:
    """Nothing but the layers, at a fixed shape."""
    nodes, constants, name = [], [], "x"
    for index, (weights, biases, activation) in enumerate(layers):
        constants += [onnx.numpy_helper.from_array(weights.T.copy(), f"weights{index}")]
        constants += [onnx.numpy_helper.from_array(biases, f"biases{index}")]
        steps = [("Gemm", [f"weights{index}", f"biases{index}"])]
        for kind, more in steps + ([] if activation == "linear" else [(activation.title(), [])]):
            nodes.append(onnx.helper.make_node(kind, [name, *more], [f"{kind}{index}"]))
            name = f"{kind}{index}"
    nodes[-1].output[0] = "y"
    x, y = (
        onnx.helper.make_tensor_value_info(end, onnx.TensorProto.FLOAT, [rows, width])
        for end, width in (("x", layers[0].weights.shape[1]), ("y", len(layers[-1].biases)))
    )
    whole = onnx.helper.make_graph(nodes, "network", [x], [y], constants)
    versions = [onnx.helper.make_opsetid("", 17)]
    return onnx.helper.make_model(whole, opset_imports=versions, ir_version=8).SerializeToString()


def onnx_runtime(model: Model, x: Rows, rows: int, threads: int) -> Contender:
    """It is given rows that are already scaled, while miniml scales its own."""
    layers = miniml.layers(model)[: model.summary.encoder_layers or None]
    given = graph(layers, rows), model.run(x, "scaled"), len(layers[-1].biases), rows, threads
    return Contender("ONNX Runtime", "native.onnx_rows", (places.driver("onnxruntime"), *given))


def show(title: str, records: list[Record]) -> None:
    for peer in records[1:]:
        theirs = peer.results[-1]  # of two classes, a peer gives only the second's probability
        report.agree(peer.name, records[0].results[-1][:, -theirs.shape[1] :], theirs, TOLERANCE)
    report.speed(title, records)


def tiny_row(settings: Settings) -> None:
    """One row through sigmoid 30-100-1, scaling included."""
    x, y, test_x, _ = data.breast_cancer()
    options = {"layers": 100, "activation": "sigmoid", "scale": "standard"}
    model = Model("classifier", options).fit(Dataset(x, y))
    given = places.driver("fann"), miniml.layers(model), test_x, x
    peer = Contender("FANN", "native.fann_rows", given)
    records = settings.race(single_rows(model, test_x), [peer], 1)
    show("One row through sigmoid 30-100-1, scaling included", records)


def fashion_row(settings: Settings) -> None:
    """One Fashion-MNIST row through 784-256-10."""
    model, x = models.fashion_classifier(False).model, data.fashion().test_x[:ROWS]
    records = settings.race(single_rows(model, x), [onnx_runtime(model, x, 1, 1)], 1)
    show("One Fashion-MNIST row through 784-256-10", records)


def encode(settings: Settings) -> None:
    """One WordNet row, and all of them, through the default encoder, given dense and sparse.

    ONNX Runtime takes only dense rows.
    """
    model, words = models.reduction("WordNet").model, data.words("WordNet")
    few, every = words.test_x[:ROWS], words.x
    forms = "both given dense rows", "our sparse rows against its dense ones"
    ours = [single_rows(model, dense(few)), single_rows(model, few, "miniml, sparse")]
    races = settings.race_each(ours, [onnx_runtime(model, few, 1, 1)], 1, 3)
    for form, records in zip(forms, races, strict=True):
        show(f"One WordNet row through the 2000-1000-500-50 encoder; {form}", records)
    ours = [
        Contender(name, "native.miniml_batch", (saved(model), x, 2))
        for name, x in (("miniml", dense(every)), ("miniml, sparse", every))
    ]
    races = settings.race_each(ours, [onnx_runtime(model, every, len(words.y), 2)], 2, 3)
    for form, records in zip(forms, races, strict=True):
        show(f"All 10,000 WordNet rows through that encoder, 2 threads; {form}", records)


def pool(_: Settings) -> None:
    """Predictions too small to start their own threads, with a pool of two and with none."""
    images, table = data.fashion(), data.noise(500, 30)
    jobs: dict[str, tuple[Options, Rows, Array]] = {
        "64 Fashion-MNIST rows through 784-256-10": ({"layers": 256}, images.x[:64], images.y[:64]),
        "500 × 30 through the default table model": ({}, table, data.learnable_labels(table, 2)),
    }
    for title, (options, x, y) in jobs.items():
        both = [
            Contender(name, "ours.predict", ("classifier", options | {"pool": pooled}, (x, y)))
            for name, pooled in (("miniml with a pool", True), ("miniml with no pool", False))
        ]
        report.speed(f"{title}, 2 threads of a pool", race(both, 2))
