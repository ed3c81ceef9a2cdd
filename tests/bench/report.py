"""Prints results as rows of a Markdown table, and holds what the command line chose."""

import functools
import sys
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import places
from turns import Contender, Record, once, race
from work import ROUNDS, Array, Options


class DisagreementError(Exception):
    """Contenders gave different results, so their times cannot be compared."""


@dataclass(frozen=True)
class Settings:
    seed: int
    only_miniml: bool
    validation: bool
    options: Options = field(default_factory=dict)  # for miniml's side of the quality rows
    tables: tuple[str, ...] = ()  # of the real ones; none means all
    reuse_peers: bool = False
    isa: str = "best"

    @property
    def scored_on(self) -> str:
        return "validation" if self.validation else "test"

    def race(
        self, ours: Contender, peers: list[Contender], cores: int, rounds: int = ROUNDS
    ) -> list[Record]:
        return self.race_each([ours], peers, cores, rounds)[0]

    def race_each(
        self, ours: list[Contender], peers: list[Contender], cores: int, rounds: int = ROUNDS
    ) -> list[list[Record]]:
        """One race for several set-ups of miniml. Gives each one's record before the peers'."""
        records = race(ours if self.only_miniml else ours + peers, cores, rounds, len(ours))
        return [[each, *records[len(ours) :]] for each in records[: len(ours)]]


_open_table: list[str] = []  # its headings


def row(headings: tuple[str, ...], *cells: str) -> None:
    """Starts a new table if the last row had other headings."""
    if _open_table != list(headings):
        _open_table[:] = headings
        print(f"\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    print(f"| {' | '.join(cells)} |", flush=True)


def line(work: str, ours: str, against: str = "", result: str = "") -> None:
    row(("Work", "miniml", "Against", "Result"), work, ours, against, result)


def remark(text: str) -> None:
    """A paragraph between tables."""
    _open_table.clear()
    print(f"\n{text}", flush=True)


def note(text: str) -> None:
    """Detail goes to standard error, so that standard output is the results alone."""
    print(f"    {text}", file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def spread(middle: float, values: Array) -> str:
    return f"{middle:.2f}× ({values.min():.2f} to {values.max():.2f})"


def fastest(peers: list[Record]) -> Record:
    return min(peers, key=lambda peer: float(peer.median))


def geometric_mean(values: Array) -> Array:
    return np.exp(np.log(values).mean(axis=-1))


@functools.cache
def peak() -> float:
    """Floating-point operations a second that one core can do."""
    found = 1 / once(Contender("miniml", "native.peak", (places.driver("peak"),)), 1)[0]
    note(f"one core's measured peak is {found / 1e9:.0f} GFLOP/s")
    return found


def share_of_peak(rate: float, cores: int) -> str:
    return f"{rate / (cores * peak()):.0%} of peak"


def speed(work: str, records: list[Record], *, flops: float = 0, cores: int = 1) -> None:
    """The fastest peer's median time over miniml's, with the range of that ratio by round.

    Dense work gives its `flops`, for miniml's share of the peak of its `cores`.
    """
    ours, *peers = records
    share = f", {share_of_peak(flops / ours.median, cores)}" if flops else ""
    if not peers:
        low, high = duration(min(ours.seconds)), duration(max(ours.seconds))
        line(work, f"{duration(ours.median)} ({low} to {high}){share}")
        return
    if len(peers) > 1:
        note("; ".join(f"{peer.name} {duration(peer.median)}" for peer in peers))
    best = fastest(peers)
    by_round = np.array([a / b for a, b in zip(best.seconds, ours.seconds, strict=False)])
    against = f"{best.name}: {duration(best.median)}"
    line(work, duration(ours.median) + share, against, spread(best.median / ours.median, by_round))


def agree(name: str, ours: Any, theirs: Any, tolerance: float) -> None:
    """Checks that two results differ by at most a share of the largest value."""
    gap = np.abs(np.subtract(ours, theirs)).max() / max(np.abs(theirs).max(), 1e-30)
    if not gap <= tolerance:
        shown = f"{np.ravel(ours)[:4]} against {np.ravel(theirs)[:4]}"
        raise DisagreementError(
            f"the results of {name} are off by {gap:.2g} of the largest: {shown}"
        )


def threads(count: int) -> str:
    return "1 thread" if count == 1 else f"{count} threads"


def megabytes(count: float) -> str:
    return f"{count / 1e6:.0f} MB"
