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
from turns import Contender, Record
from work import Layer, Rows

ROWS = 256  # different rows in a loop, so that no pattern of zeros is learnt by the CPU
TOLERANCE = 1e-3


def saved(model: Model) -> Path:
    path = places.SCRATCH / "model.safetensors"
    call("model_save", model, str(path))
    return path


def single_rows(model: Model, x: Rows) -> Contender:
    return Contender("miniml", "native.miniml_rows", (places.driver("miniml"), saved(model), x))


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


def show(title: str, records: list[Record], target: float) -> None:
    for peer in records[1:]:
        theirs = peer.results[-1]  # of two classes, a peer gives only the second's probability
        report.agree(peer.name, records[0].results[-1][:, -theirs.shape[1] :], theirs, TOLERANCE)
    report.speed(title, records, target)


def tiny_row(settings: Settings) -> None:
    """One row through sigmoid 30-100-1, scaling included."""
    x, y, test_x, _ = data.breast_cancer()
    model = Model("classifier", {"activation": "sigmoid", "scale": "standard"}).fit(Dataset(x, y))
    given = places.driver("fann"), miniml.layers(model), test_x, x
    peer = Contender("FANN", "native.fann_rows", given)
    records = settings.race(single_rows(model, test_x), [peer], 1)
    show("One row through sigmoid 30-100-1, scaling included", records, 8)


def fashion_row(settings: Settings) -> None:
    """One Fashion-MNIST row through the default 784-256-10."""
    model, x = models.fashion_classifier(False).model, data.fashion().test_x[:ROWS]
    records = settings.race(single_rows(model, x), [onnx_runtime(model, x, 1, 1)], 1)
    show("One Fashion-MNIST row through 784-256-10", records, 2)


def encode(settings: Settings) -> None:
    """One WordNet row, and all of them, through the default encoder."""
    model, words = models.reduction("WordNet").model, data.words("WordNet")
    x = words.test_x[:ROWS]
    records = settings.race(single_rows(model, x), [onnx_runtime(model, x, 1, 1)], 1)
    show("One WordNet row through the 2000-1000-500-50 encoder", records, 5)
    ours = Contender("miniml", "native.miniml_batch", (saved(model), words.x, 2))
    records = settings.race(ours, [onnx_runtime(model, words.x, len(words.y), 2)], 2)
    show("All 10,000 WordNet rows through that encoder, 2 threads", records, 5)
