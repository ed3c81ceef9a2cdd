"""The matrix product against BLAS libraries."""

import ctypes
import itertools
from pathlib import Path

import numpy as np

import places
import report
from report import Settings
from turns import Contender, Record
from work import Array, Product

NETWORKS = ((128, (2000, 1000, 500, 50)), (64, (784, 256, 10)), (32, (30, 100, 1)))  # with batch


def libraries(products: list[Product]) -> list[Contender]:
    """BLIS falls back to plain C on a CPU newer than it knows, so each of its sets is tried."""

    def blas(name: str, environment: str, file: str, *variables: tuple[str, str]) -> Contender:
        given = places.driver("cblas"), products, places.environment(environment) / "lib" / file
        host = "mkl" if environment == "mkl" else "openblas"
        return Contender(name, "native.peer_products", given, host, variables)

    openblas = ctypes.CDLL(str(places.environment("openblas") / "lib/libopenblas.so"))
    openblas.openblas_get_corename.restype = ctypes.c_char_p
    core, flags = openblas.openblas_get_corename().decode(), Path("/proc/cpuinfo").read_text()
    blis = [name for name, flag in (("skx", "avx512vl"), ("zen3", "avx2")) if flag in flags]
    return [
        blas(f"OpenBLAS ({core})", "openblas", "libopenblas.so"),
        blas("MKL", "mkl", "libmkl_rt.so"),
        *(blas(f"BLIS ({n})", "native", "libblis.so", ("BLIS_ARCH_TYPE", n)) for n in blis),
        *([] if blis else [blas("BLIS", "native", "libblis.so")]),
    ]


def multiply(
    settings: Settings, products: list[Product], threads: int, more: list[Contender]
) -> list[Record]:
    """miniml has a pool, as each BLAS keeps its threads between calls."""
    given = places.driver("miniml"), products, threads, True
    ours = Contender("miniml", "native.miniml_products", given)
    records = settings.race(ours, libraries(products) + more, threads, 3 if more else 9)
    for peer, index in itertools.product(records[1:], range(len(products))):
        if np.isfinite(peer.seconds[0][index]):
            report.agree(peer.name, records[0].results[0][index], peer.results[0][index], 1e-4)
    return records


def big_product(settings: Settings) -> None:
    """The public matrix product at 2000³, on one thread and on two."""
    for threads in (1, 2):
        records = multiply(settings, [Product(2000, 2000, 2000, 0)], threads, [])
        single = [Record(each.name, list(each.times[:, 0])) for each in records]
        report.speed(f"The product at 2000³, {report.threads(threads)}", single, 0.97)


def network_products(settings: Settings) -> None:
    """The three products of each layer of the networks above, with all four transposes."""
    products = [
        Product(*shape, transpose)
        for batch, widths in NETWORKS
        for a, b in itertools.pairwise(widths)
        for shape in ((batch, b, a), (batch, a, b), (b, a, batch))
        for transpose in range(4)
    ]
    flops = np.array([2e-9 * each.rows * each.columns * each.depth for each in products])
    xsmm = Contender("LIBXSMM", "native.peer_products", (places.driver("xsmm"), products, None))
    for threads in (1, 2):
        ours, *peers = multiply(settings, products, threads, [xsmm])
        title = f"Geometric mean of {len(products)} network products, {report.threads(threads)}"
        rate = f"{geometric_mean(flops / ours.median):.0f} GFLOP/s"
        times = np.array([peer.median for peer in peers or [ours]])
        best = times.min(axis=0)
        for index in np.argsort(best / ours.median if peers else flops / best)[:8]:
            name, speed = (peers or [ours])[times[:, index].argmin()].name, flops[index]
            rates = f"{speed / ours.median[index]:.0f} GFLOP/s; {name} {speed / best[index]:.0f}"
            report.note(f"{products[index]}: {rates}")
        if not peers:
            report.line(title, rate)
            continue
        ratio = float(geometric_mean(best / ours.median))
        result = report.spread(ratio, geometric_mean(best / ours.times))
        against = f"the best library for each: {geometric_mean(flops / best):.0f} GFLOP/s"
        report.line(title, rate, against, result, "1.05×", ratio >= 1.05)


def tiny_products(settings: Settings) -> None:
    """Products of random sides up to 8, 24 and 64, against LIBXSMM's kernel for each."""
    random = np.random.default_rng(settings.seed)
    for most in (8, 24, 64):
        sides = random.integers(2, most + 1, (32, 3)).tolist()
        products = [Product(m, n, k, index % 4) for index, (m, n, k) in enumerate(sides)]
        given = places.driver("miniml"), products, 1, False
        xsmm = Contender("LIBXSMM", "native.peer_products", (places.driver("xsmm"), products, None))
        records = settings.race(Contender("miniml", "native.miniml_products", given), [xsmm], 1, 5)
        means = [Record(each.name, list(geometric_mean(each.times))) for each in records]
        report.speed(f"Geometric mean of 32 products with sides up to {most}", means, 1)


def pool(settings: Settings) -> None:
    """Products too small to start their own threads, with a pool of two and with none."""
    for side in (96, 128, 192, 256):
        given = places.driver("miniml"), [Product(side, side, side, 0)], 2
        ours = Contender("miniml", "native.miniml_products", (*given, True))
        alone = Contender("no pool", "native.miniml_products", (*given, False))
        records = settings.race(ours, [alone], 2, 9)
        single = [Record(each.name, list(each.times[:, 0])) for each in records]
        report.speed(f"The product at {side}³, with a pool", single, 1)


def geometric_mean(values: Array) -> Array:
    return np.exp(np.log(values).mean(axis=-1))
