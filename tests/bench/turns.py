"""Runs contenders in turn.

Each has a process of its own, on the same cores, which is stopped outside its turns. So no idle
thread spins, and no floating-point mode leaks, while another contender is timed.
"""

import contextlib
import os
import pickle
import signal
import subprocess
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import places
from work import ROUNDS, Array

THREAD_VARIABLES = [f"{name}_NUM_THREADS" for name in ("OMP", "MKL", "OPENBLAS", "BLIS")]
HOPELESS = 2.0  # a peer this many times slower than another drops out; twice that after a round


@dataclass(frozen=True)
class Contender:
    name: str
    job: str  # "module.function" under contenders/
    arguments: tuple[Any, ...]
    environment: str = "mkl"
    variables: tuple[tuple[str, str], ...] = ()


@dataclass
class Record:
    """What a contender did. `results` includes the warm-up turn, and `seconds` does not."""

    name: str
    seconds: list[Any] = field(default_factory=list)
    results: list[Any] = field(default_factory=list)

    @property
    def median(self) -> Any:
        return np.median(self.seconds, axis=0)

    @property
    def times(self) -> Array:
        return np.array(self.seconds)


class Worker:
    def __init__(self, contender: Contender, cores: int) -> None:
        variables = {**os.environ, **dict.fromkeys(THREAD_VARIABLES, str(cores))}
        variables.update(contender.variables)
        variables.pop("OMP_WAIT_POLICY", None)  # that is for this process alone
        allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[-cores:]))
        python = places.environment(contender.environment) / "bin/python"
        self.name = contender.name
        self.process = subprocess.Popen(
            ["taskset", "-c", allowed, python, places.HERE / "worker.py"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=variables,
        )
        self.receive()

    def receive(self) -> Any:
        assert self.process.stdout
        try:
            reply = pickle.load(self.process.stdout)
        except EOFError:
            raise RuntimeError(f"{self.name} ended with status {self.process.wait()}") from None
        self.process.send_signal(signal.SIGSTOP)
        return reply

    def ask(self, request: object) -> Any:
        assert self.process.stdin
        self.process.send_signal(signal.SIGCONT)
        pickle.dump(request, self.process.stdin)
        self.process.stdin.flush()
        return self.receive()

    def close(self) -> None:
        self.process.kill()
        with contextlib.suppress(BrokenPipeError):
            self.process.communicate()


_workers: dict[tuple[object, ...], Worker] = {}  # kept, since a peer takes seconds to import


def close_workers() -> None:
    while _workers:
        _workers.popitem()[1].close()


def worker_for(contender: Contender, cores: int) -> Worker:
    key = (contender.name, contender.environment, contender.variables, cores)
    if key not in _workers:
        _workers[key] = Worker(contender, cores)
    return _workers[key]


def race(
    contenders: list[Contender], cores: int, rounds: int = ROUNDS, kept: int = 1
) -> list[Record]:
    """Gives each a warm-up turn and then `rounds` more. The first `kept` never drop out."""
    entries = [(worker_for(each, cores), Record(each.name)) for each in contenders]
    for contender, (worker, record) in zip(contenders, entries, strict=True):
        record.results.append(worker.ask((contender.job, contender.arguments))[1])
    running = entries
    for done in range(1, rounds + 1):
        for worker, record in running:
            seconds, result = worker.ask(True)
            record.seconds.append(seconds)
            record.results.append(result)
        best = [np.min(record.seconds, axis=0) for _, record in running[kept:]]
        if best:
            limit = HOPELESS * np.min(best, axis=0) * (2 if done == 1 else 1)
            hopeful = [True] * kept + [np.any(each <= limit) for each in best]
            running = [each for each, keep in zip(running, hopeful, strict=True) if keep]
    for worker, _ in entries:
        while worker.ask(False):  # a job of fixed length that dropped out still runs to its end
            pass
    return [record for _, record in entries]


def once(contender: Contender, cores: int) -> tuple[Any, Any]:
    """The seconds and result of a job that takes a single turn."""
    worker = worker_for(contender, cores)
    seconds, result = worker.ask((contender.job, contender.arguments))
    worker.ask(False)
    return seconds, result
