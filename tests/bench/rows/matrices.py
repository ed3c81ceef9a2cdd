"""The matrix product against BLAS libraries."""

import ctypes
import itertools
from pathlib import Path

import numpy as np

import places
import report
from report import Settings, geometric_mean
from turns import Contender, Record
from work import Product

NETWORKS = ((128, (2000, 1000, 500, 50)), (64, (784, 256, 10)), (32, (30, 100, 1)))  # with batch


def libraries(settings: Settings, products: list[Product]) -> list[Contender]:
    """BLIS falls back to plain C on a CPU newer than it knows, so each of its sets is tried."""

    def blas(name: str, environment: str, file: str, *variables: tuple[str, str]) -> Contender:
        given = places.driver("cblas"), products, places.environment(environment) / "lib" / file
        host = "mkl" if environment == "mkl" else "openblas"
        return Contender(name, "native.peer_products", given, host, variables)

    openblas = ctypes.CDLL(str(places.environment("openblas") / "lib/libopenblas.so"))
    openblas.openblas_get_corename.restype = ctypes.c_char_p
    core, flags = openblas.openblas_get_corename().decode(), Path("/proc/cpuinfo").read_text()
    blis = [name for name, flag in (("skx", "avx512vl"), ("zen3", "avx2")) if flag in flags]
    blis = blis[-1:] if settings.isa == "avx2" else blis
    return [
        blas(f"OpenBLAS ({core})", "openblas", "libopenblas.so"),
        blas("MKL", "mkl", "libmkl_rt.so"),
        *(blas(f"BLIS ({n})", "native", "libblis.so", ("BLIS_ARCH_TYPE", n)) for n in blis),
        *([] if blis else [blas("BLIS", "native", "libblis.so")]),
    ]


def xsmm(products: list[Product]) -> Contender:
    return Contender("LIBXSMM", "native.peer_products", (places.driver("xsmm"), products, None))


def own(products: list[Product], threads: int, pool: bool = False) -> Contender:
    given = places.driver("miniml"), products, {"threads": threads, "pool": pool}
    name = f"miniml, {report.threads(threads) if threads else 'default threads'}"
    return Contender(name + (" of a pool" if pool else ""), "native.miniml_products", given)


def multiply(
    settings: Settings, products: list[Product], ours: list[Contender], threads: int, small: bool
) -> list[list[Record]]:
    """LIBXSMM takes part where some of the products are `small`."""
    peers = libraries(settings, products) + ([xsmm(products)] if small else [])
    races = settings.race_each(ours, peers, threads, 3 if small else 7)
    for (mine, *others), index in itertools.product(races, range(len(products))):
        for peer in others:
            if np.isfinite(peer.seconds[0][index]):
                report.agree(peer.name, mine.results[0][index], peer.results[0][index], 1e-4)
    return races


def big_product(settings: Settings) -> None:
    """The public matrix product at 2000³, on one thread and on two."""
    products = [Product(2000, 2000, 2000, 0)]
    for threads in (1, 2):
        [records] = multiply(settings, products, [own(products, threads)], threads, small=False)
        single = [Record(each.name, list(each.times[:, 0])) for each in records]
        title = f"The product at 2000³, {report.threads(threads)}"
        report.speed(title, single, flops=2 * 2000**3, cores=threads)


def mean_rate(settings: Settings, what: str, products: list[Product], threads: int) -> None:
    """Against the best library for each product. Several threads are tried with a pool too."""
    flops = np.array([2e-9 * each.rows * each.columns * each.depth for each in products])
    entries = [own(products, threads), *([own(products, threads, True)] if threads > 1 else [])]
    for ours, *peers in multiply(settings, products, entries, threads, small=True):
        title = f"Geometric mean of {len(products)} {what}{ours.name.removeprefix('miniml')}"
        mean = float(geometric_mean(flops / ours.median))
        rate = f"{mean:.0f} GFLOP/s, {report.share_of_peak(1e9 * mean, threads)}"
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
        against = f"the best library for each: {geometric_mean(flops / best):.0f} GFLOP/s"
        report.line(title, rate, against, report.spread(ratio, geometric_mean(best / ours.times)))


def network_products(settings: Settings) -> None:
    """The three products of each layer of the networks above, with all four transposes."""
    products = [
        Product(*shape, transpose)
        for batch, widths in NETWORKS
        for a, b in itertools.pairwise(widths)
        for shape in ((batch, b, a), (batch, a, b), (b, a, batch))
        for transpose in range(4)
    ]
    for threads in (1, 2):
        mean_rate(settings, "network products", products, threads)


def tiny_products(settings: Settings) -> None:
    """Products of random sides up to 8, 24 and 64, against LIBXSMM's kernel for each."""
    random = np.random.default_rng(settings.seed)
    for most in (8, 24, 64):
        sides = random.integers(2, most + 1, (32, 3)).tolist()
        products = [Product(m, n, k, index % 4) for index, (m, n, k) in enumerate(sides)]
        records = settings.race(own(products, 1), [xsmm(products)], 1, 5)
        means = [Record(each.name, list(geometric_mean(each.times))) for each in records]
        report.speed(f"Geometric mean of 32 products with sides up to {most}", means)


def pool(settings: Settings) -> None:
    """Products too small to start their own threads, with a pool of two and with none."""
    products = [Product(side, side, side, 0) for side in (96, 128, 192, 256)]
    mean_rate(settings, "products from 96³ to 256³", products, 2)
