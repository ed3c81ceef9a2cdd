"""Where the benchmark finds things, and where it keeps what it makes."""

import functools
import os
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
LIBRARY = ROOT / "lib/libminiml.so"
COMMAND = ROOT / "build/miniml"
SCRATCH = ROOT / "build/bench"


class MissingDataError(Exception):
    """A row needs data that is not part of the project, so it is skipped."""


def outside(name: str) -> Path:
    """A file under the folder that MINIML_BENCH_DATA names."""
    folder = os.environ.get("MINIML_BENCH_DATA")
    if not folder or not Path(folder, name).exists():
        raise MissingDataError(f"set MINIML_BENCH_DATA to a folder that holds {name}")
    return Path(folder, name)


@functools.cache
def environment(name: str) -> Path:
    """The folder of a conda-forge environment, which is made on first use."""
    return Path(subprocess.check_output([ROOT / "tests/python-env", name], text=True).strip())


@functools.cache
def driver(name: str) -> Path:
    """Builds drivers/NAME.c as a shared library, linked to the library that it times."""
    flags = {
        "miniml": [f"-I{ROOT}/include", str(LIBRARY), f"-Wl,-rpath,{LIBRARY.parent}"],
        "fann": ["-lfloatfann"],
        "onnxruntime": ["-lonnxruntime"],
        "xsmm": ["-lxsmm", "-lxsmmnoblas", "-lm", "-pthread"],
        "lightgbm": ["-l_lightgbm"],
        "xgboost": ["-lxgboost"],
        "cblas": [],
        "neighbours": [],
        "peak": [],
    }[name]
    if home := {"onnxruntime": "native", "lightgbm": "trees", "xgboost": "trees"}.get(name):
        folder = environment(home)
        flags += ["-idirafter", f"{folder}/include", f"-L{folder}/lib", f"-Wl,-rpath,{folder}/lib"]
    built = SCRATCH / f"{name}-driver.so"
    target = "haswell" if os.environ.get("MINIML_ISA") == "avx2" else "native"
    compiler = [os.environ.get("CC", "cc"), "-O3", f"-march={target}", "-shared", "-fPIC"]
    subprocess.run([*compiler, HERE / f"drivers/{name}.c", "-o", built, *flags], check=True)
    return built
