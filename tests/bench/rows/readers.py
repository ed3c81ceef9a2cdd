"""Reading and writing large files in the page cache, against pandas, pyarrow and scikit-learn."""

import io
import itertools
import tempfile
from pathlib import Path

import numpy as np

import data
import places
import report
from report import Settings
from turns import Contender, once


def compare(settings: Settings, title: str, path: Path, peers: list[Contender], cores: int) -> None:
    records = settings.race(Contender("miniml", "ours.read", (path,)), peers, cores, 3)
    for peer in records[1:]:
        report.agree(peer.name, records[0].results[0], peer.results[0], 1e-4)
    size = report.megabytes(path.stat().st_size)
    report.speed(f"Reading a {size} {title}, {report.threads(cores)}", records)


def csv(settings: Settings) -> None:
    """A 200 MB numeric CSV file: the time and the memory."""
    columns, block = 100, io.StringIO()
    x = data.noise(10_000, columns) * 10.0 ** (np.arange(columns) % 5 - 2)
    np.savetxt(block, np.c_[x, data.learnable_labels(x, 5)], "%.6g", ",")
    copies = round(200e6 / block.tell())
    with tempfile.TemporaryDirectory(dir=places.SCRATCH) as folder:
        path = Path(folder, "numbers.csv")
        names = ",".join(f"column{index}" for index in range(columns + 1))
        path.write_text(f"{names}\n{block.getvalue() * copies}")
        peers = [
            Contender(f"pandas, {engine} engine", "scikit.read_csv", (path, engine))
            for engine in ("c", "pyarrow")
        ]
        for cores in (1, 2):
            compare(settings, "numeric CSV file", path, peers, cores)
        growth = once(Contender("miniml", "ours.read_memory", (path,)), 2)[1]
    matrix = 4 * x.size * copies
    ours, against = report.megabytes(growth), f"its matrix: {report.megabytes(matrix)}"
    report.line("Peak memory in reading it", ours, against, f"{growth / matrix:.2f}×")


def libsvm(settings: Settings) -> None:
    """A libsvm file of WordNet's counts, many times over."""
    with tempfile.TemporaryDirectory(dir=places.SCRATCH) as folder:
        path = Path(folder, "counts.svm")
        path.write_bytes((data.EXAMPLES / "wordnet/train.svm").read_bytes() * 50)
        peer = Contender("scikit-learn", "scikit.read_libsvm", (path,))
        compare(settings, "libsvm file", path, [peer], 1)


def write_csv(settings: Settings) -> None:
    """Five million numbers as CSV. Each side syncs its file, as miniml always does."""
    noise = data.noise(50_000, 100)
    tables = {"floats": noise * 10.0 ** (np.arange(100) % 5 - 2), "counts": np.floor(noise**2 * 50)}
    with tempfile.TemporaryDirectory(dir=places.SCRATCH) as folder:
        for (name, cells), cores in itertools.product(tables.items(), (1, 2)):
            given = Path(folder, "written.csv"), cells.astype(np.float32)
            ours = Contender("miniml", "writers.ours", given)
            records = settings.race(ours, [Contender("pyarrow", "writers.arrow", given)], cores, 3)
            for record in records:
                report.agree(record.name, given[1][-1], record.results[0], 1e-7)
            report.speed(f"Writing 5 million {name} as CSV, {report.threads(cores)}", records)
