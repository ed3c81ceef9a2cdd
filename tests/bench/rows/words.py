"""Raw text, wide sparse rows, and one row at a time. Times are of the CPU, on one thread."""

import csv
import gzip
import json
import os
import re
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

import places
import report
from report import Settings

Texts = list[list[str]]  # rows of a text and its label
Outcome = tuple[float, float]  # accuracy and seconds


def timed(*command: object) -> tuple[str, float]:
    """What a command prints, and the seconds that it takes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([str(word) for word in command], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return done.stdout.decode(), seconds


def train(data: Path, *flags: object) -> float:
    model = data.with_name("model.safetensors")
    command = (places.COMMAND, "train", "classifier", data, "-o", model, "--threads", 1, *flags)
    return min(timed(*command)[1] for _ in range(3))


def ours(folder: Path) -> Outcome:
    seconds = train(folder / "train.csv")
    model, test = folder / "model.safetensors", folder / "test.csv"
    printed = timed(places.COMMAND, "eval", model, test, "--json")[0]
    return json.loads(printed)["accuracy"], seconds


def linear_svc(training: Texts, test: Texts) -> Outcome:
    start = time.thread_time()
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    x = words.fit_transform([text for text, _ in training])
    model = LinearSVC().fit(x, [label for _, label in training])
    seconds = time.thread_time() - start
    x = words.transform([text for text, _ in test])
    return model.score(x, [label for _, label in test]), seconds


def fasttext(folder: Path, training: Texts, test: Texts) -> Outcome:
    for name, rows in (("train", training), ("test", test)):
        tokens = (" ".join(re.findall(r"\w+|[^\w\s]", text.lower())) for text, _ in rows)
        lines = (f"__label__{row[1]} {text}\n" for row, text in zip(rows, tokens, strict=True))
        (folder / f"{name}.txt").write_text("".join(lines))
    flags = ("-thread", 1, "-epoch", 25, "-lr", 1, "-wordNgrams", 2, "-dim", 50, "-bucket", 200_000)
    files = ("-input", folder / "train.txt", "-output", folder / "fast")
    seconds = timed("fasttext", "supervised", *files, *flags)[1]
    printed = timed("fasttext", "test", folder / "fast.bin", folder / "test.txt")[0]
    return float(printed.split()[3]), seconds


def unpack(source: Path, target: Path) -> Texts:
    target.write_bytes(gzip.decompress(source.read_bytes()))
    with target.open(newline="", errors="replace") as file:
        return list(csv.reader(file))[1:]


def texts(_: Settings) -> None:
    """A default fit from raw text. miniml's and fastText's times include saving the model."""
    csv.field_size_limit(1 << 30)
    for source in sorted(places.outside("texts").glob("*.train.csv.gz")):
        name = source.name.split(".")[0]
        with tempfile.TemporaryDirectory(dir=places.SCRATCH) as scratch:
            folder = Path(scratch)
            training = unpack(source, folder / "train.csv")
            test = unpack(source.with_name(f"{name}.test.csv.gz"), folder / "test.csv")
            mine = ours(folder)
            peers = {
                "LinearSVC": linear_svc(training, test),
                "fastText": fasttext(folder, training, test),
            }
        against = "; ".join(f"{peer}: {describe(outcome)}" for peer, outcome in peers.items())
        ratio = min(seconds for _, seconds in peers.values()) / mine[1]
        report.line(f"A default fit on {name}", describe(mine), against, f"{ratio:.1f}×")


def describe(outcome: Outcome) -> str:
    return f"{outcome[0]:.1%} in {report.duration(outcome[1])}"


def epoch(path: Path, width: int, layers: str) -> float:
    """The seconds for an epoch of 10,000 rows of 20 words, which follow Zipf's law."""
    random = np.random.default_rng(0)
    places_of = random.permutation(width) + 1
    with path.open("w") as file:
        for row in range(10_000):
            ranks = (width ** random.random(40)).astype(int) - 1
            columns = sorted(list(dict.fromkeys(places_of[ranks]))[:20])
            file.write(f"{row % 10} {' '.join(f'{column}:1' for column in columns)}\n")
    flags = ("--scale", "tfidf", "--layers", layers, "--epochs")
    return (train(path, *flags, 41) - train(path, *flags, 1)) / 40


def sparse_width(_: Settings) -> None:
    """An epoch with the same non-zeros at 250,000 columns and at 2,000."""
    with tempfile.TemporaryDirectory(dir=places.SCRATCH) as scratch:
        for layers in ("none", "100"):
            wide, narrow = (epoch(Path(scratch, "x.svm"), n, layers) for n in (250_000, 2_000))
            report.line(
                f"An epoch at 250,000 columns, layers {layers}",
                report.duration(wide),
                f"at 2,000: {report.duration(narrow)}",
                f"{wide / narrow:.1f}× the time",
            )


def row_updates(_: Settings) -> None:
    """One row's update, against FANN's and against a prediction."""
    program, root = places.SCRATCH / "updates", places.ROOT
    sources = (places.HERE / "drivers/updates.c", root / "lib/libminiml.a")
    flags = ("-O2", f"-I{root}/include", "-lfloatfann", "-lm", "-pthread")
    timed(os.environ.get("CC", "cc"), "-o", program, *sources, *flags)
    small, fann, update, prediction = map(float, timed(program)[0].split())
    report.line(
        "One row's update of 4-64-64-2",
        report.duration(small),
        f"fann_train: {report.duration(fann)}",
        f"{fann / small:.1f}×",
    )
    report.line(
        "One message's update at 2¹⁸ inputs",
        report.duration(update),
        f"its prediction: {report.duration(prediction)}",
        f"{update / prediction:.1f} predictions",
    )
