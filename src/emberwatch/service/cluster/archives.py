"""`detect` and `replay` on a cluster's workers, which must see the files at the same paths."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from threading import Lock
from typing import Any

from distributed import KilledWorker

from emberwatch.detect.detector import Detector
from emberwatch.detect.files import Job, Outcome, detect_files
from emberwatch.detect.model_file import SHIPPED_MODEL
from emberwatch.errors import InputError
from emberwatch.media.files import is_video
from emberwatch.parallel import Item, Result, in_order
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.pipeline.replay import Replay, replay
from emberwatch.service.cluster.connection import as_file, connect
from emberwatch.service.cluster.scheduler_address import SchedulerAddress

_PICTURES_A_TASK = 32
_WAIT_FOR_A_WORKER_SECONDS = 20
_loading = Lock()


def detect_on(
    scheduler: SchedulerAddress, jobs: list[Job], model: Path | None, options: dict[str, Any]
) -> Iterator[Outcome]:
    Detector(model, **options)  # A bad model or option is best refused here.
    absolute = (Job(os.path.abspath(job.source), job.save and job.save.absolute()) for job in jobs)
    for outcomes in _spread(scheduler, _detect, _batches(absolute), model, options):
        yield from outcomes


def replay_on(
    scheduler: SchedulerAddress,
    sources: list[str],
    model: Path | None,
    size: int | None,
    sensitivity: float,
) -> Iterator[Replay]:
    Pipeline(model, size)
    jobs = [(os.path.abspath(source), sensitivity) for source in sources]
    return _spread(scheduler, _replay, jobs, model, {"size": size})


def _batches(jobs: Iterable[Job]) -> Iterator[list[Job]]:
    for videos, group in groupby(jobs, lambda job: is_video(job.source)):
        members, step = list(group), 1 if videos else _PICTURES_A_TASK
        yield from (members[start : start + step] for start in range(0, len(members), step))


def _spread(
    scheduler: SchedulerAddress,
    task: Callable[[Item, bytes, dict[str, Any]], Result],
    items: Iterable[Item],
    model: Path | None,
    options: dict[str, Any],
) -> Iterator[Result]:
    with connect(scheduler) as client:
        try:
            client.wait_for_workers(1, _WAIT_FOR_A_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(scheduler.text, "the scheduler has no workers") from None
        # As a task's result, it goes to each worker once, and is not lost with any of them.
        weights = client.submit(bytes, (model or SHIPPED_MODEL).read_bytes())
        try:
            yield from in_order(
                lambda item: client.submit(task, item, weights, options, pure=False),
                items,
                ahead=8 * sum(client.nthreads().values()),
            )
        except KilledWorker:
            raise InputError(scheduler.text, "workers keep dying; their logs may say why") from None
        except CancelledError:
            raise InputError(scheduler.text, "the scheduler was lost") from None


@lru_cache(maxsize=2)
def _load(kind: Callable[..., Any], model: bytes, **options: Any) -> Any:
    with as_file(model) as path:
        return kind(path, threads=1, **options)


def _detect(jobs: list[Job], model: bytes, options: dict[str, Any]) -> list[Outcome]:
    with _loading:
        detector = _load(Detector, model, **options)
    return [list(outcome) for outcome in detect_files(jobs, detector)]


def _replay(job: tuple[str, float], model: bytes, options: dict[str, Any]) -> Replay:
    with _loading:
        pipeline = _load(Pipeline, model, **options)
    return replay(job[0], pipeline, job[1])
