"""Jobs on a Dask cluster. Their files travel with the tasks, so no disk need be shared."""

import asyncio
import logging
import tempfile
import time
import uuid
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import ReslrbError
from ..job.results import Progress
from ..launch.death import tail
from ..launch.lock import locked_log
from ..launch.process import Device, Worker
from ..storage import files
from ..storage.folder import JobFolder
from ..storage.results import Outputs, finished_source
from .running import OnProgress, Runner

_Parcel = dict[str, bytes]

_POLL_SECONDS, _TELLING_SECONDS = 0.2, 1
_TASKS_A_WORKER = 2


@dataclass(frozen=True)
class _Reply:
    results: _Parcel
    error: str | None
    log: bytes
    """The end of the worker's log."""
    folder: str


@contextmanager
def connected(address: str, timeout: float = 10) -> Iterator[Runner]:
    try:
        import distributed
    except ImportError:
        raise ReslrbError(
            'A scheduler needs Dask. Install ResLRB with its extra "cluster".'
        ) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        asyncio.run(asyncio.wait_for(_greet(distributed, address), timeout))
        client = distributed.Client(address, timeout=timeout, set_as_default=False)  # type: ignore[no-untyped-call]
    except Exception:  # a malformed address raises one of several types
        raise ReslrbError(
            f'No scheduler answers at "{address}". Check the address, and that it is running.'
        ) from None
    with client:
        yield partial(_run, client, address)


async def _greet(distributed: Any, address: str) -> None:
    """A client would wait for ever on a port that accepts it and then says nothing."""
    settings = distributed.Security().get_connection_args("client")
    async with distributed.rpc(address, connection_args=settings) as scheduler:
        await scheduler.identity()


def _run(
    client: Any, address: str, folders: Sequence[JobFolder], device: Device, tell: OnProgress
) -> Iterator[tuple[int, str | None]]:
    topic, waiting = f"reslrb-{uuid.uuid4().hex}", list(range(len(folders)))
    tasks: dict[int, Any] = {}
    told: dict[int, tuple[float, list[str]]] = {}
    client.subscribe_topic(topic, lambda event: told.update([event[1]]))
    while waiting or tasks:
        try:
            room = _TASKS_A_WORKER * max(1, len(client.nthreads())) - len(tasks)
        except Exception:
            lost = f'The scheduler at "{address}" was lost. Start it, and run the batch again.'
            yield from ((index, lost) for index in (*tasks, *waiting))
            return
        # A few at a time, so that neither we nor the scheduler hold all of a large batch.
        for index in (waiting.pop(0) for _ in range(min(room, len(waiting)))):
            try:
                with warnings.catch_warnings(action="ignore"):  # about a large task
                    parcel, key = _sent(folders[index]), f"{topic}-{index}"
                    job = folders[index].path.resolve().name, parcel
                    tasks[index] = client.submit(_work, *job, device, topic, index, key=key)
            except ReslrbError as error:
                yield index, str(error)
        for index, task in list(tasks.items()):
            if task.done():
                yield index, _collect(tasks.pop(index), folders[index])
            else:
                fraction, known = told.get(index, (0, []))
                tell(index, Progress("On a worker", fraction, warnings=tuple(known)))
        time.sleep(_POLL_SECONDS)


def _sent(folder: JobFolder) -> _Parcel:
    names = [folder.job_file.name, *folder.read_job().input_files()]
    # A job that has only lost a result is rebuilt there from the others.
    kept = folder.result_files() if finished_source(folder) else []
    names += [path.name for path in (*kept, folder.checkpoint_file) if path.exists()]
    return {name: files.read(folder.input_file(name)) for name in names}


def _work(name: str, parcel: _Parcel, device: Device, topic: str, index: int) -> _Reply:
    """On a worker. The folder keeps its `name`, which the sheet gives."""
    import distributed

    host: Any = distributed.get_worker()
    task, due = host.state.tasks[host.get_current_task()], 0.0

    def tell(progress: Progress) -> None:
        nonlocal due
        if task.state == "cancelled":
            raise ReslrbError("The batch was stopped.")
        if time.monotonic() > due:
            due = time.monotonic() + _TELLING_SECONDS
            host.log_event(topic, (index, (progress.fraction, progress.warnings)))

    with tempfile.TemporaryDirectory(dir=host.local_directory) as temporary:
        folder = JobFolder(Path(temporary, name))
        try:
            for file, content in parcel.items():
                files.make_folder(folder.input_file(file).parent)
                files.write(folder.input_file(file), content)
            Worker(folder, device).wait(tell)
            results, error = {path.name: files.read(path) for path in folder.result_files()}, None
        except ReslrbError as failure:
            results, error = {}, f"On {host.name}: {failure}"
        log = b""
        with suppress(ReslrbError), files.reading(folder.log_file) as stream:
            log = tail(stream)
        return _Reply(results, error, log, str(folder.path))


def _collect(task: Any, folder: JobFolder) -> str | None:
    try:
        reply = task.result()
    except Exception as error:  # whatever a worker raised, or Dask about it
        return f"The cluster could not run it ({error!r}). Check that each machine has this ResLRB."
    try:
        with locked_log(folder) as log:
            log.write(reply.log)
            if reply.error:
                # The folder that it names is gone, and ours has the same files.
                return str(reply.error.replace(reply.folder, str(folder.path)))
            # The report comes last, and marks the job as finished.
            outputs = Outputs.of(folder)
            contents = {path: reply.results[path.name] for path in outputs.wanted}
            outputs.make_room()
            for path, content in contents.items():
                files.write(path, content)
            files.remove(folder.checkpoint_file)
    except KeyError as error:
        return f"The cluster sent no {error}. Check that each machine has this ResLRB."
    except ReslrbError as error:
        return str(error)
    return None
