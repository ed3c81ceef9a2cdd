"""Times miniml against its peers, and prints the results as Markdown tables.

Rows that need 20news/, real_tables/ or tables/ (the UCI tables and penguins) look for them in the
folder that MINIML_BENCH_DATA names, and are skipped without it. The exit status is 1 if a row could
not run or its contenders' results differ.
"""

import argparse
import os
import sys
import time
import traceback
from collections.abc import Callable

import places
import report
import turns
from binding import call, text
from report import Settings
from rows import (
    anomalies,
    autoencoders,
    calls,
    growth,
    inference,
    matrices,
    pca,
    readers,
    tables,
    training,
    trees,
    width,
    words,
)

Row = Callable[[Settings], None]

GROUPS: dict[str, dict[str, Row]] = {
    "speed": {
        "wordnet": training.wordnet,
        "20news": training.news,
        "sigmoid": training.sigmoid,
        "whole-fit": training.whole_fit,
        "fashion": training.fashion,
        "tiny": training.tiny,
        "cancer": tables.cancer_speed,
        "tiny-row": inference.tiny_row,
        "fashion-row": inference.fashion_row,
        "encode": inference.encode,
        "big-product": matrices.big_product,
        "products": matrices.network_products,
        "tiny-products": matrices.tiny_products,
        "pool": matrices.pool,
        "pool-rows": inference.pool,
        "pca": pca.real,
        "pca-spectra": pca.spectra,
    },
    "tables": {
        "trees": trees.trees,
        "table-row": trees.one_row,
        "table-rows": trees.many_rows,
        "table-threads": growth.threads,
        "table-size": growth.size,
        "many-classes": growth.many_classes,
    },
    "anomalies": {
        "detect": anomalies.quality,
        "false-alarms": anomalies.false_alarms,
        "detect-row": anomalies.one_row,
    },
    "width": {
        "threads": width.threads,
        "small-jobs": width.small_jobs,
        "memory": width.memory,
        "shapes": width.shapes,
        "more-rows": width.more_rows,
        "long-run": width.long_run,
    },
    "words": {
        "texts": words.texts,
        "sparse-width": words.sparse_width,
        "row-updates": words.row_updates,
    },
    "files": {"csv": readers.csv, "libsvm": readers.libsvm, "write-csv": readers.write_csv},
    "quality": {
        "classify": tables.classify,
        "regress": tables.regress,
        "further": tables.further,
        "fashion-accuracy": tables.fashion_accuracy,
        "against-pca": autoencoders.against_pca,
        "wordnet-codes": autoencoders.wordnet_codes,
        "20news-codes": autoencoders.news_codes,
        "few-labels": autoencoders.few_labels,
    },
    "api": {"calls": calls.calls, "verbs": calls.verbs},
    "long": {"mnist": autoencoders.mnist},
}
ROWS = {name: row for group in GROUPS.values() for name, row in group.items()}

# What holds each library to AVX2. BLIS is held where its contenders are made.
AVX2 = {
    "MINIML_ISA": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "OPENBLAS_CORETYPE": "Haswell",
    "LIBXSMM_TARGET": "hsw",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
    "ARROW_USER_SIMD_LEVEL": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}
AVX2_REMARK = (
    "miniml, PyTorch, the BLAS libraries, LIBXSMM and the code that JAX generates are held to AVX2."
    " ONNX Runtime, boosted trees and the kernel libraries that JAX calls may still use AVX-512."
)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help='rows or groups; by default all but group "long"')
    add("--list", action="store_true", help="name the rows and their groups")
    add("--seed", type=int, default=1, help="draws the odd shapes and the folds")
    add("--only-miniml", action="store_true", help="skip the peers")
    add(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="an option for miniml in the quality rows; scikit-learn's results are then cached",
    )
    add("--validation", action="store_true", help="score on held-out training rows")
    add("--tables", default="", metavar="A,B", help="only these tables in the row trees")
    add("--reuse-peers", action="store_true", help="in that row, take fits from an earlier run")
    add("--isa", choices=("best", "avx2"), default="best", help="hold miniml and the peers to it")
    arguments = parser.parse_intermixed_args()
    for name in set(arguments.rows) - set(ROWS) - set(GROUPS):
        parser.error(f"no row or group is named {name}; see --list")
    if not all("=" in each for each in arguments.set):
        parser.error("--set takes NAME=VALUE")
    return arguments


def list_rows() -> None:
    for group, rows in GROUPS.items():
        print(group)
        for name, row in rows.items():
            print(f"  {name:<17} {(row.__doc__ or '').splitlines()[0]}")


def run(name: str, settings: Settings) -> bool:
    start = time.perf_counter()
    try:
        ROWS[name](settings)
    except places.MissingDataError as missing:
        report.line(name, f"skipped: {missing}")
    except Exception as failure:
        traceback.print_exc()
        report.line(name, f"**failed**: {failure!r}")
        turns.close_workers()
        return False
    report.note(f"({name} took {time.perf_counter() - start:.0f} s)")
    return True


def main() -> int:
    arguments = parse()
    if arguments.list:
        list_rows()
        return 0
    if not places.LIBRARY.exists():
        sys.exit(f"{places.LIBRARY} is missing: run `make` first")
    places.SCRATCH.mkdir(parents=True, exist_ok=True)
    options = dict(each.split("=", 1) for each in arguments.set)
    settings = Settings(
        arguments.seed,
        arguments.only_miniml,
        arguments.validation,
        options,
        tuple(filter(None, arguments.tables.split(","))),
        arguments.reuse_peers,
        arguments.isa,
    )
    if settings.isa == "avx2":
        os.environ.update(AVX2)
        report.remark(AVX2_REMARK)
    wanted = arguments.rows or [group for group in GROUPS if group != "long"]
    report.note(f"miniml {text(call('version'))} on {text(call('isa'))}, seed {settings.seed}")
    try:
        ran = [run(name, settings) for each in wanted for name in GROUPS.get(each, [each])]
    finally:
        turns.close_workers()
    return 0 if all(ran) else 1


if __name__ == "__main__":
    sys.exit(main())
