"""Other programs must read what miniml writes, and get its answers; and the other way round."""

import contextlib
import csv
import itertools
import json
import re
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path
from xml.etree import ElementTree

import library as miniml
import numpy as np
import onnx
import onnxruntime
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import nn

GOLDEN = Path("tests/store/golden").resolve()
MANUAL = Path("docs/model-format.md").read_text()
HIDDEN = ["linear", "relu", "sigmoid", "tanh"]
SCALES = ["none", "standard", "shared", "tfidf"]
OUTPUTS = dict.fromkeys(["probabilities", "values", "codes"], miniml.ANSWER)
OUTPUTS |= {"label": miniml.CLASS, "reconstruction": miniml.RECONSTRUCTION, "error": miniml.ERROR}
OPENCV = subprocess.Popen(
    [sys.argv[1], "-B", "tests/crosscheck/opencv.py"],
    stdin=subprocess.PIPE,
    stdout=subprocess.PIPE,
    text=True,
)

random = np.random.default_rng(1)
X = (random.poisson(1.0, (120, 9)) * random.uniform(0.1, 3, 9)).astype(np.float32)
PROBES = np.vstack([X[:30], X[:1] * 0, X[:3] * 1e-6, X[:3] * 10])
SUMS = X @ random.normal(size=(9, 3))
LABELS = {2: np.where(SUMS[:, 0] > np.median(SUMS[:, 0]), 4, -2), 3: np.arange(120) % 3 * 5 - 1}


def assert_close(theirs, ours, tolerance=1e-4):
    assert theirs.shape == ours.shape, (theirs.shape, ours.shape)
    worst = np.max(np.abs(theirs - ours) / np.maximum(1, np.abs(ours)))
    assert worst <= tolerance, f"off by {worst}"


def manual_sample(start):
    """Runs the manual's Python sample that holds `start`, and gives its names."""
    (code,) = (c for c in re.findall(r"```python\n(.*?)```", MANUAL, re.S) if start in c)
    names: dict = {}
    exec(code, names)
    return names


def recipes():
    for scale, activation in itertools.product(SCALES, HIDDEN):
        common = {"scale": scale, "activation": activation, "layers": "12,4", "epochs": 3}
        yield "classifier", LABELS[2], common
        yield "classifier", LABELS[3], common
        yield "regressor", SUMS * [1, 10, 0.1] + 50, common
        yield "regressor", SUMS > 0, {**common, "loss": "cross-entropy"}
        yield "autoencoder", None, common
    for scale in SCALES:
        yield "classifier", LABELS[3], {"scale": scale, "layers": "none", "epochs": 3}
        yield "regressor", SUMS[:, :1], {"scale": scale, "epochs": 3}
        yield "pca", None, {"scale": scale}
        yield "classic-autoencoder", None, {"scale": scale, "layers": "6,1", "epochs": 2}
        for activation, labels in itertools.product(["sigmoid", "tanh"], LABELS.values()):
            yield "classic-classifier", labels, {"scale": scale, "activation": activation}
    yield "autoencoder", None, {"scale": "tfidf", "layers": "4", "output_activation": "sigmoid"}
    for scale in SCALES:
        yield "detector", None, {"scale": scale, "epochs": 3}
    for threshold in 0.2, 0.9:
        yield "classifier", LABELS[2], {"threshold": threshold, "epochs": 30}
    for scale, members in itertools.product(["auto", *SCALES], [1, 3]):
        common = {"scale": scale, "members": members, "epochs": 30}
        yield "classifier", LABELS[2], {**common, "curves": "yes"}
        yield "classifier", LABELS[3], {**common, "curves": "no"}
        yield "regressor", SUMS, {**common, "curves": "yes"}
        yield "regressor", np.exp(SUMS[:, :1] / 9), {**common, "output_activation": "exp"}


def onnx_session(model):
    miniml.call("model_export", model, "model.onnx")
    onnx.checker.check_model("model.onnx", full_check=True)
    return onnxruntime.InferenceSession("model.onnx", providers=["CPUExecutionProvider"])


def run_in_opencv(names, rows):
    assert OPENCV.stdin and OPENCV.stdout
    np.save("rows.npy", rows)
    print(Path.cwd(), file=OPENCV.stdin, flush=True)
    complaint = OPENCV.stdout.readline()
    assert complaint == "\n", complaint
    with np.load("opencv.npz") as outputs:
        return [outputs[name] for name in names]


def run_in_both(session, rows):
    """The outputs of ONNX Runtime, and then of OpenCV, which has no tensors of one axis."""
    outputs = session.run(None, {"input": rows})
    others = run_in_opencv([each.name for each in session.get_outputs()], rows)
    return outputs, [b.reshape(a.shape) for a, b in zip(outputs, others, strict=True)]


def check_onnx(model, rows=PROBES):
    session = onnx_session(model)
    (source,) = session.get_inputs()
    assert (source.type, source.shape) == ("tensor(float)", ["rows", rows.shape[1]])
    summary = json.loads(session.get_modelmeta().custom_metadata_map["miniml"])
    for some in rows, rows[:1]:
        for outputs in run_in_both(session, some):
            for output, theirs in zip(session.get_outputs(), outputs, strict=True):
                ours = miniml.run(model, OUTPUTS[output.name], some)
                if output.name == "label":
                    answers = miniml.run(model, miniml.ANSWER, some)
                    clear = np.diff(np.sort(answers)[:, -2:])[:, 0] > 1e-4
                    labels = np.array(summary["classes"])[ours[:, 0].astype(int)]
                    assert np.all((theirs == labels)[clear])
                else:
                    assert_close(theirs, ours[:, 0] if output.name == "error" else ours)


def check_pytorch(model, rows=PROBES):
    miniml.call("model_save", model, "model.safetensors")
    outputs = manual_sample("def load_miniml")["load_miniml"]("model.safetensors")
    with torch.no_grad():
        theirs = outputs(torch.from_numpy(rows)).numpy()
    assert_close(theirs, miniml.run(model, miniml.RAW, rows))


def check_fitted(preset, y, settings):
    model = miniml.fit(preset, X, y, **settings)
    check_onnx(model)
    check_pytorch(model)


def check_missing_and_far_cells(preset, y, settings):
    x = X + random.normal(size=X.shape).astype(np.float32)
    x[:, 2] = x[:, 2] > 1  # too few values for a curve
    x[::7, 0], x[5, 1] = np.nan, -9999
    model = miniml.fit(preset, x, y, epochs=30, **settings)
    check_onnx(model, x)
    check_pytorch(model, x)


def check_wide_detector():
    x = random.normal(size=(40, 257)).astype(np.float32)
    check_onnx(miniml.fit("detector", x, None, layers="4", epochs=2), x)


def check_words_beside_numbers():
    words = random.choice(["red", "green", "fast", "slow", "cat", "dog", "up"], (120, 6))
    cells = zip(words, X[:, 0], X[:, 1], LABELS[2], strict=True)
    lines = [f"{' '.join(text)},{a},{b},{label}\n" for text, a, b, label in cells]
    Path("words.csv").write_text("".join(["note,a,b,y\n", *lines]))
    settings = miniml.options("classifier", text="note", epochs=3)
    model = miniml.make("model_create", settings)
    miniml.call("model_fit", model, miniml.make("dataset_read", "words.csv", settings), None)
    rows = miniml.read_for(model, "classifier", Path("words.csv"))[0][:20]
    assert rows.shape[1] > 20
    check_onnx(model, rows)
    check_pytorch(model, rows)


def check_golden(path):
    with safe_open(path, "numpy") as file:
        assert file.get_tensor("0.weight").ndim == 2
        metadata = file.metadata()
    assert manual_sample("def checksum")["checksum"](path.read_bytes()) == metadata["checksum"]
    assert json.loads(metadata["schema"])


def check_gaps():
    model = miniml.make("model_load", GOLDEN / "regressor.safetensors", None)
    data = miniml.make("dataset_read_for", GOLDEN / "rows.csv", model, miniml.options("regressor"))
    miniml.call("model_write_results", model, miniml.ANSWER, data, "values.npy")
    session = onnx_session(model)
    names = json.loads(session.get_modelmeta().custom_metadata_map["miniml"])["input_names"]

    def cell(row, name):
        column, _, category = name.partition("=")
        return row[column] == category if category else float(row[column] or "nan")

    rows = csv.DictReader((GOLDEN / "rows.csv").read_text().splitlines())
    x = np.array([[cell(row, name) for name in names] for row in rows], np.float32)
    assert np.isnan(x).any()
    for outputs in run_in_both(session, x):
        assert_close(outputs[0], np.load("values.npy"))


def check_import(preset, activation, dtype):
    module = {"linear": nn.Identity, "relu": nn.ReLU, "sigmoid": nn.Sigmoid, "tanh": nn.Tanh}
    widths = [9, 8, 7, 6, 2, 5, 7, 9]  # enough layers for "10.weight" to sort before "2.weight"
    network = nn.Sequential()
    for i, (inputs, outputs) in enumerate(itertools.pairwise(widths)):
        network.extend([nn.Linear(inputs, outputs, bias=i != 2), module[activation]()])
    network = network[:-1].to(dtype)
    save_file(network.state_dict(), "state.safetensors")
    model = miniml.import_state(Path("state.safetensors"), preset, [activation] * 6 + ["linear"])
    with torch.no_grad():
        theirs = network.float()(torch.from_numpy(PROBES))
    output = miniml.RECONSTRUCTION if preset == "autoencoder" else miniml.ANSWER
    theirs = theirs.softmax(1) if preset == "classifier" else theirs
    assert_close(theirs.numpy(), miniml.run(model, output, PROBES), 1e-5)
    check_onnx(model)


def check_manual_import():
    network = manual_sample("save_file(")["network"]
    model = miniml.import_state(Path("torch.safetensors"), "classifier", ["relu", "linear"])
    x = torch.randn(20, network[0].in_features)
    theirs = network(x).softmax(1).detach().numpy()
    assert_close(theirs, miniml.run(model, miniml.ANSWER, x.numpy()), 1e-5)


def check_normalisation_is_refused(norm):
    save_file(nn.Sequential(nn.Linear(3, 3), norm(3), nn.Linear(3, 2)).state_dict(), "state")
    try:
        miniml.import_state(Path("state"), "regressor", ["linear", "linear"])
    except miniml.MinimlError as error:
        assert 'tensor "1.' in str(error)
    else:
        raise AssertionError("it was imported")


def check_numpy():
    cells = random.normal(size=(7, 300)).astype(np.float32) ** 9
    miniml.call("matrix_write", miniml.matrix(cells), "cells.npy")
    miniml.call("matrix_write", miniml.matrix(cells), "cells.csv")
    assert np.array_equal(np.load("cells.npy"), cells)
    assert np.array_equal(np.loadtxt("cells.csv", np.float32, delimiter=","), cells)

    model = miniml.fit("classifier", X, LABELS[3], epochs=3)
    data = miniml.make("dataset_view", miniml.matrix(X), None, None, None)
    miniml.call("model_write_results", model, miniml.CLASS, data, "labels.npy")
    indexes = miniml.run(model, miniml.CLASS, X)[:, 0].astype(int)
    assert np.array_equal(np.load("labels.npy"), np.unique(LABELS[3])[indexes])


def check_charts_are_xml():
    model = miniml.make("model_load", GOLDEN / "autoencoder.safetensors", None)
    settings = miniml.options("autoencoder", keep_unlabelled="yes")
    data = miniml.make("dataset_read_for", GOLDEN / "rows.csv", model, settings)
    miniml.call("model_plot_loss", model, "loss.svg")
    miniml.call("model_plot_codes", model, data, "codes.svg")
    assert "training loss" in ElementTree.parse("loss.svg").getroot().itertext()
    assert "<ripe> & soft" in ElementTree.parse("codes.svg").getroot().itertext()


def checks():
    for recipe in recipes():
        yield check_fitted, recipe
    yield check_missing_and_far_cells, ("classifier", LABELS[3], {})
    yield check_missing_and_far_cells, ("regressor", SUMS, {"layers": "8"})
    yield check_missing_and_far_cells, ("autoencoder", None, {"layers": "3"})
    yield check_missing_and_far_cells, ("detector", None, {})
    yield check_wide_detector, ()
    yield check_words_beside_numbers, ()
    for path in sorted(GOLDEN.glob("*.safetensors")):
        yield check_golden, (path,)
    for preset, activation in itertools.product(miniml.PRESETS[:3], HIDDEN):
        yield check_import, (preset, activation, torch.float32)
    for dtype in torch.float64, torch.float16, torch.bfloat16:
        yield check_import, ("regressor", "relu", dtype)
    for norm in nn.LayerNorm, nn.BatchNorm1d:
        yield check_normalisation_is_refused, (norm,)
    for check in check_gaps, check_manual_import, check_numpy, check_charts_are_xml:
        yield check, ()


def main():
    torch.manual_seed(1)
    passed = failed = 0
    for check, arguments in checks():
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            try:
                check(*arguments)
                passed += 1
            except Exception:
                failed += 1
                shown = [each for each in arguments if not isinstance(each, np.ndarray)]
                print("FAILED", check.__name__, *shown)
                traceback.print_exc(file=sys.stdout)
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
