"""Prints results as rows of a Markdown table, and holds what the command line chose."""

import sys
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from turns import Contender, Record, race
from work import ROUNDS, Array, Options


class DisagreementError(Exception):
    """Contenders gave different results, so their times cannot be compared."""


@dataclass(frozen=True)
class Settings:
    seed: int
    only_miniml: bool
    validation: bool
    options: Options = field(default_factory=dict)  # for miniml's side of the quality rows

    @property
    def scored_on(self) -> str:
        return "validation" if self.validation else "test"

    def race(
        self, ours: Contender, peers: list[Contender], cores: int, rounds: int = ROUNDS
    ) -> list[Record]:
        return race([ours] if self.only_miniml else [ours, *peers], cores, rounds)


def header() -> None:
    print("| Work | miniml | Against | Result | Target | |\n|---|---|---|---|---|---|", flush=True)


def line(
    work: str, ours: str, against: str = "", result: str = "", target: str = "", met: Any = None
) -> None:
    verdict = "" if met is None else "met" if met else "**missed**"
    print(f"| {work} | {ours} | {against} | {result} | {target} | {verdict} |", flush=True)


def note(text: str) -> None:
    """Detail goes to standard error, so that standard output is the table alone."""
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


def speed(work: str, records: list[Record], target: float, also_met: bool = True) -> None:
    """The fastest peer's median time over miniml's, with the range of that ratio by round."""
    ours, *peers = records
    if not peers:
        low, high = duration(min(ours.seconds)), duration(max(ours.seconds))
        line(work, f"{duration(ours.median)} ({low} to {high})", target=f"{target:g}×")
        return
    if len(peers) > 1:
        note("; ".join(f"{peer.name} {duration(peer.median)}" for peer in peers))
    best = fastest(peers)
    ratio = best.median / ours.median
    by_round = np.array([a / b for a, b in zip(best.seconds, ours.seconds, strict=False)])
    against = f"{best.name}: {duration(best.median)}"
    met = ratio >= target and also_met
    line(work, duration(ours.median), against, spread(ratio, by_round), f"{target:g}×", met)


def agree(name: str, ours: Any, theirs: Any, tolerance: float) -> None:
    """Checks that two results differ by at most a share of the largest value."""
    gap = np.abs(np.subtract(ours, theirs)).max() / max(np.abs(theirs).max(), 1e-30)
    if not gap <= tolerance:
        shown = f"{np.ravel(ours)[:4]} against {np.ravel(theirs)[:4]}"
        raise DisagreementError(f"miniml and {name} differ by {gap:.2g} of the largest: {shown}")


def threads(count: int) -> str:
    return "1 thread" if count == 1 else f"{count} threads"


def megabytes(count: float) -> str:
    return f"{count / 1e6:.0f} MB"
