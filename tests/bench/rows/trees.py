"""The default table model against boosted trees: loss, and the time to fit and to predict."""

import functools
import hashlib
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

import miniml
import places
import report
import table_data
from binding import call
from miniml import Model
from report import Settings, geometric_mean
from turns import Contender, Record, once, race
from work import Array, Options, TableFiles

OURS: dict[str, Options] = {"miniml": {}, "One member": {"members": 1}}
PEERS = {"CatBoost": "catboost", "LightGBM": "trees", "XGBoost": "trees"}  # with environments
PAIRS = [*(("miniml", peer) for peer in PEERS), ("One member", "LightGBM")]
SUMMARY = (
    *("Model", "Against", "Mean loss ratio", "Median", "Worst", "Tables won"),
    *("Mean error-rate ratio", "Mean time ratio", "Total time"),
)
PREDICTED = ("power_plant", "higgs", "theorem_proving")  # of numbers alone, so all get one row
ROWS = 1000  # different rows in a loop, so that the CPU learns no path through the trees


class Outcome(NamedTuple):
    seconds: float
    loss: float
    error_rate: float  # NaN for a regressor


def outcome(contender: Contender) -> Outcome:
    seconds, result = once(contender, 1)
    return Outcome(seconds, *result)


def kept(settings: Settings, peer: str, files: TableFiles) -> Path:
    """Where a peer's outcome on exactly these rows is kept."""
    digest = hashlib.sha256(files.train.read_bytes() + files.test.read_bytes()).hexdigest()
    return places.SCRATCH / f"{peer}-{files.name}-{settings.isa}-{digest[:12]}.json"


def summarise(names: list[str], ours: Array, theirs: Array) -> list[str]:
    """Each side is tables x Outcome. Means are geometric."""
    times, losses, errors = (ours / theirs).T
    errors = errors[np.isfinite(errors) & (errors > 0)]  # classifiers, where both make some
    totals = ours[:, 0].sum(), theirs[:, 0].sum()
    return [
        f"{geometric_mean(losses):.3f}",
        f"{np.median(losses):.3f}",
        f"{losses.max():.3f} ({names[losses.argmax()]})",
        f"{np.sum(losses < 1)} of {len(names)}",
        f"{geometric_mean(errors):.3f} on {errors.size}" if errors.size else "",
        f"{geometric_mean(times):.3f}",
        f"{totals[0] / totals[1]:.3f} ({' against '.join(map(report.duration, totals))})",
    ]


def trees(settings: Settings) -> None:
    """Loss and time of one fit on each real table, against CatBoost, LightGBM and XGBoost."""
    names = list(settings.tables or table_data.real_presets())
    peers = {} if settings.only_miniml else PEERS
    found: dict[str, list[Outcome]] = {name: [] for name in (*OURS, *peers)}
    reused = 0
    for files in [table_data.real(name, settings.validation) for name in names]:
        for name, options in OURS.items():
            given = files, {"seed": settings.seed} | settings.options | options | {"threads": 1}
            found[name].append(outcome(Contender("miniml", "ours.fit_table", given)))
        for peer, environment in peers.items():
            cache = kept(settings, peer, files)
            if settings.reuse_peers and cache.exists():
                reused += 1
            else:
                contender = Contender(peer, "boosting.fit_table", (peer, files), environment)
                cache.write_text(json.dumps(outcome(contender)))
            found[peer].append(Outcome(*json.loads(cache.read_text())))
        last = [each[-1] for each in found.values()]
        report.note(f"{files.name}: {'; '.join(report.duration(each.seconds) for each in last)}")
        measure = "log loss" if files.preset == "classifier" else "RMSE"
        losses = (np.format_float_positional(a.loss, 4, False, False, "-") for a in last)
        report.row(
            ("Table", f"{settings.scored_on.title()} loss", *found), files.name, measure, *losses
        )
    for ours, peer in PAIRS if peers else []:
        report.row(
            SUMMARY, ours, peer, *summarise(names, np.array(found[ours]), np.array(found[peer]))
        )
    if not peers:
        for name, outcomes in found.items():
            seconds, loss, _ = np.transpose(outcomes)
            total = f"{geometric_mean(loss):.4g} in {report.duration(seconds.sum())}"
            report.line(f"{name}: the mean loss, and the total time", total)
    if reused:
        report.remark(f"{reused} of the peers' fits, with their times, come from an earlier run.")


# ---- Prediction ----------------------------------------------------------------------------------


@functools.cache
def fitted(files: TableFiles, name: str) -> Path:
    path = places.SCRATCH / f"{files.name}, {name}.safetensors"
    model = Model(files.preset, OURS[name]).fit(miniml.read(files.train, files.preset))
    call("model_save", model, str(path))
    return path


def test_rows(files: TableFiles, count: int) -> Array:
    x = np.loadtxt(files.test, str, delimiter=",", skiprows=1)[:, :-1].astype(np.float32)
    return np.resize(x, (count, x.shape[1]))


def compare(
    settings: Settings, work: str, files: TableFiles, ours: list[Contender], peers: list[Contender]
) -> list[Record]:
    """Prints each of miniml's models against each peer, and gives the peers' records."""
    entries = ours if settings.only_miniml else ours + peers
    records = race(entries, 1, 3, kept=len(entries))
    columns, others = test_rows(files, 1).shape[1], records[len(ours) :]
    for model, record in zip(("the default model", "one member"), records, strict=False):
        title = f"{work} of {files.name} ({columns} columns) through {model}, 1 thread"
        for against in [[each] for each in others] or [[]]:
            report.speed(title, [record, *against])
    return others


def one_row(settings: Settings) -> None:
    """One row through the default table model, against LightGBM's and XGBoost's, all from C."""
    for files in map(table_data.real, PREDICTED):
        x, driver = test_rows(files, ROWS), places.driver("miniml")
        ours = [Contender(n, "native.miniml_rows", (driver, fitted(files, n), x)) for n in OURS]
        peers = [
            Contender(n, "boosting.rows", (places.driver(n.lower()), n, files, x), "trees")
            for n in ("LightGBM", "XGBoost")
        ]
        for peer in compare(settings, "One row", files, ours, peers):
            from_c, from_python = peer.results[-1]
            report.agree(f"{peer.name} from Python", from_c, from_python, 1e-5)


def many_rows(settings: Settings) -> None:
    """100,000 rows through the default table model, against LightGBM's and XGBoost's."""
    for files in map(table_data.real, PREDICTED[:2]):
        x = test_rows(files, 100_000)
        ours = [Contender(n, "native.miniml_batch", (fitted(files, n), x, 1)) for n in OURS]
        peers = [
            Contender(n, "boosting.batch", (n, files, x), "trees") for n in ("LightGBM", "XGBoost")
        ]
        compare(settings, f"{len(x):,} rows", files, ours, peers)
