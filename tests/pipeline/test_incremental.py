import json
import os
import shutil

import pytest

from tests import tiny
from tests.tables import content, last_record, rows


def files(out):
    return {path: path.stat().st_mtime_ns for path in out.glob("[ed]*/*")}


def test_only_new_and_changed_sources_are_tagged(run, corpus, out, tmp_path):
    run()
    first = last_record(out)["run_id"]
    before = files(out)
    assert "0 new, 0 changed, 4 unchanged" in run().out
    assert files(out) == before

    stat = (corpus / "1.txt").stat()
    (corpus / "1.txt").write_text("Clara left.".ljust(stat.st_size))
    os.utime(corpus / "1.txt", ns=(stat.st_atime_ns, stat.st_mtime_ns))
    (corpus / "new.txt").write_text(tiny.prose(9))
    assert "1 new, 1 changed, 3 unchanged" in run().out
    retagged = {row["doc_id"] for row in rows(out, "documents") if row["run_id"] != first}
    assert retagged == {"1.txt", "new.txt"}
    run(output=tmp_path / "fresh")
    assert content(out) == content(tmp_path / "fresh")


def test_another_spelling_of_the_input_is_the_same_source(run, corpus, monkeypatch):
    run()
    monkeypatch.chdir(corpus)
    assert "0 new, 0 changed, 4 unchanged" in run(source="../corpus/./").out


def test_a_deleted_source_keeps_its_rows_until_prune(run, corpus, out):
    run()
    (corpus / "0.txt").unlink()
    assert "--prune" in run("--keep-text").err
    texts = {row["doc_id"]: row["text"] for row in rows(out, "documents")}
    assert (texts["0.txt"], texts["1.txt"]) == (None, tiny.prose(1))
    assert "1 pruned" in run("--keep-text", "--prune").out
    assert "0.txt" not in {row["doc_id"] for t in ("documents", "entities") for row in rows(out, t)}


@pytest.mark.parametrize(
    ("flags", "reason"),
    [(["--min-score", "0.99"], "min-score changed from None to 0.99"), (["--full"], "--full")],
)
def test_a_setting_that_affects_rows_retags_everything_and_says_why(run, out, flags, reason):
    run()
    before = files(out)
    plan = run(*flags, "--dry-run").out
    assert reason in plan
    assert "4 changed" in plan
    assert files(out) == before
    assert reason in run(*flags).err
    assert {row["run_id"] for row in rows(out, "documents")} == {last_record(out)["run_id"]}


def test_a_dry_run_adapts_and_writes_nothing(fewtag, task_file, corpus, out, tmp_path):
    places = ("--input", corpus, "--output", out, "--store", tmp_path / "store")
    assert str(corpus / "3.txt") in fewtag("run", "--task", task_file, *places, "--dry-run").out
    assert [path.name for path in tmp_path.iterdir()] == ["corpus"]


@pytest.mark.parametrize("folder", ["entities", "errors", "_fewtag/sources"])
def test_deleted_files_of_the_output_are_made_again(run, out, folder):
    run()
    before = content(out)
    shutil.rmtree(out / folder)
    run()
    assert content(out) == before


def test_the_job_deletes_only_files_that_it_wrote(run, out):
    run()
    theirs = [out / "notes.txt", out / "entities/part-0.parquet", out / "errors/keep.me"]
    for path in theirs:
        path.write_text("mine")
    run("--full", "--prune")
    assert [path.read_text() for path in theirs] == ["mine"] * 3

    shutil.rmtree(out / "_fewtag")
    assert "no record of" in run(status=2).err


def test_many_nights_leave_few_files(run, corpus, out, monkeypatch):
    monkeypatch.setattr("pipeline.runs.plan._SMALL_PARTS_TOLERATED", 2)
    for night in range(7):
        (corpus / f"night{night}.txt").write_text(tiny.prose(night))
        run()
    assert len(list(out.glob("documents/*"))) <= 3
    assert len(rows(out, "documents")) == 11


def test_a_newer_output_is_refused(run, fewtag, out):
    run()
    (out / "_fewtag/state/000002.json").write_text(json.dumps({"format_version": 2}))
    assert "Upgrade fewtag" in run(status=2).err
    assert "Upgrade fewtag" in fewtag("query", out, status=2).err
