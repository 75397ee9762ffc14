"""Making staged parts the output's next generation.

New files are copied in, the state file is created, and only then are the old files deleted. So
every file that the latest state names always exists, whenever a run dies.
"""

import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from model_store.files import is_local, locate, remove, write_whole
from transforms.retry import retried
from transforms.write.output import FOLDERS, PUBLISHED_NAME, Output, Part, State

_STATES_KEPT = 10
_THREADS = 16


def _each(output: Output, action: Callable[[str], None], files: Iterable[str]) -> None:
    with ThreadPoolExecutor(1 if is_local(output.url) else _THREADS) as pool:
        list(pool.map(lambda file: retried(action, file), files))


def _delete(output: Output, files: Iterable[str]) -> None:
    _each(output, lambda file: remove(output.at(file)), sorted(files))


def _copy(output: Output, staged: str, target: str) -> None:
    """The staged file stays until the commit, for a rerun to find."""
    fs, source = locate(output.at(staged))
    path = locate(output.at(target))[1]
    if not is_local(output.url):
        fs.cp_file(source, path)
        return
    partial = f"{source}.{secrets.token_hex(4)}"
    shutil.copyfile(source, partial)
    with open(partial, "rb+") as file:
        os.fsync(file.fileno())
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    os.replace(partial, path)


def _stage_blank(output: Output, generation: int, schema: pa.Schema) -> str:
    sink = pa.BufferOutputStream()
    pq.write_table(schema.empty_table(), sink)
    staged = f"{output.staging(generation)}/{secrets.token_hex(8)}.blank"
    retried(write_whole, output.at(staged), sink.getvalue().to_pybytes())
    return staged


def _commit(output: Output, state: State) -> None:
    output.check_open(state.generation)
    url = output.at(output.state_file(state.generation))
    with suppress(FileExistsError):
        retried(write_whole, url, state.model_dump_json().encode(), exclusive=True)
    if output.state(state.generation).attempt != state.attempt:
        output.check_open(state.generation)


def _sweep(output: Output, state: State) -> None:
    """Delete what earlier generations, and runs that died or lost, left behind.

    Anything for a later generation belongs to a run that may be alive.
    """
    current = {file for table in FOLDERS for file in state.files(table)}
    _delete(
        output,
        (
            file
            for file in output.published() - current
            if (match := PUBLISHED_NAME.search(file))
            and int(match["generation"]) <= state.generation
        ),
    )
    for name in output.names("_fewtag/staging"):
        if name.isdigit() and int(name) <= state.generation:
            folder = output.staging(int(name))
            _delete(output, (f"{folder}/{file}" for file in output.names(folder)))
            with suppress(OSError):  # a run that has lost may still be writing here
                remove(output.at(folder))
    _delete(output, map(output.state_file, output.generations()[:-_STATES_KEPT]))


def publish(
    output: Output, draft: State, staged: Iterable[Part], schemas: Mapping[str, pa.Schema]
) -> State:
    """Publish `draft`, which lists the files to keep, with the staged parts added.

    A second call for the same run finishes what the first left, and changes nothing else.
    """
    state = draft.model_copy(deep=True, update={"attempt": secrets.token_hex(8)})
    copies: dict[str, str] = {}

    def target(table: str, staged_file: str) -> str:
        name = f"fewtag-{state.generation:06d}-{state.run_id}-{secrets.token_hex(4)}.parquet"
        copies[f"{FOLDERS[table]}/{name}"] = staged_file
        return f"{FOLDERS[table]}/{name}"

    try:
        output.check_open(state.generation)
        for part in staged:
            if files := {table: target(table, file) for table, file in part.files.items()}:
                state.parts.append(part.model_copy(update={"files": files}))
        for table, schema in schemas.items():
            if any(table in part.files for part in state.parts):
                state.blanks.pop(table, None)
            elif table not in state.blanks:
                state.blanks[table] = target(table, _stage_blank(output, state.generation, schema))
        _each(output, lambda file: _copy(output, copies[file], file), copies)
        _commit(output, state)
    except Exception:
        # Creating the state may have worked and still raised, so storage is asked who won.
        is_taken = state.generation in output.generations()
        winner = output.state(state.generation) if is_taken else None
        if winner is None or winner.attempt != state.attempt:
            _delete(output, copies)
        if winner is None or winner.run_id != state.run_id:
            output.check_open(state.generation)
            raise
        state = winner
    _sweep(output, state)
    return state
