"""Crashes, rival runs and storage faults."""

import errno
import itertools
import json
import os
import random
import signal
import subprocess
import sys

import pytest
from fsspec.implementations.local import LocalFileSystem

from pipeline.runs import stages
from tests import tiny
from tests.tables import content, last_record, rows
from transforms.write import publish

pytestmark = pytest.mark.usefixtures("small_units", "quick_retries")


class Crash(KeyboardInterrupt):
    """Like a kill, it passes every handler."""


def crash_after(patch, steps):
    """From the given change to the disk on, nothing more reaches it."""
    count = itertools.count()

    def guarded(action):
        def call(*args, **kwargs):
            if next(count) >= steps:
                raise Crash
            return action(*args, **kwargs)

        return call

    for owner, name in [
        (os, "replace"),
        (os, "link"),
        (LocalFileSystem, "rm_file"),
        (LocalFileSystem, "put_file"),
    ]:
        patch.setattr(owner, name, guarded(getattr(owner, name)))


def write_source(corpus, rng):
    name = rng.choice(["a.txt", "b.txt", "c.txt", "d.jsonl", "e.jsonl"])
    records = [json.dumps({"text": tiny.prose(rng.random(), 2)}) for _ in range(rng.randint(0, 6))]
    (corpus / name).write_text("\n".join(rng.sample([*records, "{torn"], len(records))))


@pytest.mark.parametrize("seed", range(4))
def test_any_history_ends_in_the_tables_of_a_run_from_scratch(
    seed, model, run, fewtag, corpus, out, tmp_path, monkeypatch
):
    from pipeline import main

    rng, flags = random.Random(seed), ["--prune", "--max-error-rate", "1"]
    command = [
        "run",
        "--model",
        model.ref,
        "--input",
        str(corpus),
        "--output",
        str(out),
        "--device=cpu",
    ]
    statuses = []
    for night in range(4):
        for action in rng.choices(["write", "delete", "crash", "setting"], [4, 1, 4, 1], k=6):
            if action == "write":
                write_source(corpus, rng)
            elif action == "delete" and len(present := sorted(corpus.iterdir())) > 1:
                rng.choice(present).unlink()
            elif action == "setting":
                flags.append(rng.choice(["--keep-text", "--no-keep-text"]))
            elif action == "crash":
                with monkeypatch.context() as patch:
                    crash_after(patch, rng.randrange(35))
                    statuses.append(main([*command, *flags]))
        run(*flags)
        run(*flags, output=tmp_path / f"scratch{night}")
        assert content(out) == content(tmp_path / f"scratch{night}")
        assert not list(out.glob("_fewtag/staging/*"))
    assert 130 in statuses


KILLER = """
import os, signal, sys, importlib
import pipeline, transforms.read.slices
transforms.read.slices.MIN_BYTES = 200
module, name, calls = importlib.import_module(sys.argv[1]), sys.argv[2], [int(sys.argv[3])]
original = getattr(module, name)
def killing(*args, **kwargs):
    calls[0] -= 1
    if not calls[0]:
        os.kill(os.getpid(), signal.SIGKILL)
    return original(*args, **kwargs)
setattr(module, name, killing)
pipeline.main(sys.argv[4:])
"""


@pytest.mark.parametrize(
    ("place", "left_to_tag", "version_seen"),
    [
        (("pipeline.runs.stages", "work_on", 3), 2, "Ada"),
        (("transforms.write.publish", "_copy", 4), 0, "Ada"),
        (("transforms.write.publish", "remove", 2), 0, "Clara"),
    ],
    ids=["tagging", "copying", "sweeping"],
)
def test_after_sigkill_a_rerun_converges_and_keeps_the_finished_work(
    place, left_to_tag, version_seen, run, fewtag, model, corpus, out, tmp_path
):
    for name in ("Ada", "Clara"):
        for path in corpus.iterdir():
            path.write_text(f"{name} left.")
        if name == "Ada":
            run()
    arguments = (
        *place,
        "run",
        "--model",
        model.ref,
        "--input",
        corpus,
        "--output",
        out,
        "--device=cpu",
    )
    killed = subprocess.run([sys.executable, "-c", KILLER, *map(str, arguments)], check=False)
    assert killed.returncode == -signal.SIGKILL
    seen = json.loads(fewtag("query", out, "SELECT text FROM entities", "--format", "json").out)
    assert seen == [{"text": version_seen}] * 4

    run()
    rerun = last_record(out)["run_id"]
    assert sum(row["run_id"] == rerun for row in rows(out, "documents")) == left_to_tag
    run(output=tmp_path / "scratch")
    assert content(out) == content(tmp_path / "scratch")


@pytest.mark.parametrize(
    ("owner", "name"),
    [(stages, "work_on"), (stages, "finish"), (publish, "_copy"), (publish, "_commit")],
)
def test_of_two_runs_at_once_one_wins_whole(
    owner, name, run, model, corpus, out, monkeypatch, tmp_path
):
    run()
    (corpus / "0.txt").write_text("Clara left.")
    original = getattr(owner, name)

    def overtaken(*args):
        monkeypatch.setattr(owner, name, original)
        run("--keep-text")
        return original(*args)

    monkeypatch.setattr(owner, name, overtaken)
    assert "another run published" in run(status=1).err
    run("--keep-text", output=tmp_path / "scratch")
    assert content(out) == content(tmp_path / "scratch")


def failing(monkeypatch, name, error, *, times, where=""):
    original, left = getattr(LocalFileSystem, name), [times]

    def call(self, *args, **kwargs):
        if left[0] and any(where in str(argument) for argument in args):
            left[0] -= 1
            raise error
        return original(self, *args, **kwargs)

    monkeypatch.setattr(LocalFileSystem, name, call)
    return left


@pytest.mark.parametrize(
    ("name", "where"),
    [("cat_file", "1.txt"), ("put_file", ""), ("find", "corpus"), ("ls", "_fewtag")],
)
def test_a_passing_fault_is_retried(name, where, run, out, monkeypatch):
    left = failing(monkeypatch, name, ConnectionResetError(), times=2, where=where)
    run()
    assert (left, len(rows(out, "documents")), rows(out, "errors")) == ([0], 4, [])


def test_a_source_that_stays_unreachable_is_tried_again_next_run(run, out, monkeypatch):
    with monkeypatch.context() as patch:
        failing(patch, "cat_file", TimeoutError(), times=99, where="1.txt")
        run(status=3)
    assert [row["reason"] for row in rows(out, "errors")] == ["storage_error"]
    assert "1 changed, 3 unchanged" in run().out
    assert (len(rows(out, "documents")), rows(out, "errors")) == (4, [])


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EACCES])
@pytest.mark.parametrize("stage", ["staging", "publishing"])
def test_a_failed_write_fails_the_run_and_leaves_the_last_tables(
    code, stage, run, out, monkeypatch
):
    run()
    before, error, copy, calls = (
        rows(out, "entities"),
        OSError(code, os.strerror(code)),
        publish._copy,
        itertools.count(),
    )

    def third_fails(*args):
        if next(calls) >= 2:
            raise error
        copy(*args)

    if stage == "staging":
        failing(monkeypatch, "put_file", error, times=1)
    else:
        monkeypatch.setattr(publish, "_copy", third_fails)
    assert os.strerror(code) in run("--full", status=1).err
    assert rows(out, "entities") == before
    assert last_record(out)["status"] == "failed"


def test_a_commit_that_lands_but_reports_a_fault_is_not_undone(run, out, monkeypatch):
    commit = publish._commit

    def lost_reply(*args):
        commit(*args)
        raise TimeoutError

    monkeypatch.setattr(publish, "_commit", lost_reply)
    run()
    assert len(rows(out, "documents")) == 4
