import json
import subprocess
import sys

import pyarrow.parquet as pq
import pytest
import yaml

from tests import tiny
from tests.tables import content, last_record, rows

ENTITY_COLUMNS = (
    "doc_id source start_char end_char text type score sentence_index sentence_start_char sentence "
    "model run_id"
)


def test_the_tables_have_their_columns_and_the_summary_their_counts(run, out, model):
    summary = run().out
    names = {t: pq.read_table(out / t).schema.names for t in ("entities", "documents", "errors")}
    assert {table: " ".join(columns) for table, columns in names.items()} == {
        "entities": ENTITY_COLUMNS,
        "documents": "doc_id source n_chars n_sentences n_entities model run_id tagged_at",
        "errors": "source doc_id stage reason message run_id",
    }
    entities, documents, record = rows(out, "entities"), rows(out, "documents"), last_record(out)
    assert sorted(row["doc_id"] for row in documents) == ["0.txt", "1.txt", "2.txt", "3.txt"]
    assert sum(row["n_entities"] for row in documents) == len(entities) > 0
    people = sum(row["type"] == "person" for row in entities)
    for expected in (
        "Documents     4",
        f"Entities      {len(entities)}",
        f"person {people}",
        "a second",
    ):
        assert expected in summary
    assert (record["status"], record["model"]) == ("succeeded", model.ref)
    assert record["tagged"]["entities"]["person"] == people
    assert {row["run_id"] for row in entities} == {record["run_id"]}


@pytest.mark.parametrize(
    "noise", ["👩‍🚀😀 ", "e\u0301\u0301 ", "東京。", "the\r\n\r\nrain\r\n", "\ud83d \x00 "]
)
def test_offsets_do_not_drift(run, out, tmp_path, noise):
    text = f"{noise}we met Ada Lovell in Berlin. " * 3 + "Then Berliners left Oslo."
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": text}))
    run("--keep-text", source=tmp_path / "a.jsonl")
    [stored], entities = [row["text"] for row in rows(out, "documents")], rows(out, "entities")
    assert stored == text.replace("\ud83d", "\ufffd")
    assert [row["text"] for row in entities].count("Ada Lovell") == 3
    for row in entities:
        start, end, at = row["start_char"], row["end_char"], row["sentence_start_char"]
        assert stored[start:end] == row["text"] == row["sentence"][start - at : end - at]
        assert stored.startswith(row["sentence"], at)
        assert not (stored[end - 1 : end + 1].isascii() and stored[end - 1 : end + 1].isalpha())


@pytest.mark.parametrize(
    "flags",
    [
        [
            "--runner=DirectRunner",
            "--direct_num_workers=3",
            "--direct_running_mode=multi_processing",
        ],
        ["--direct_runner_bundle_repeat=1"],
    ],
)
def test_workers_and_repeated_bundles_change_nothing(run, out, tmp_path, flags, request):
    run(output=tmp_path / "plain")
    request.getfixturevalue("small_units")
    run(*flags)
    assert content(out) == content(tmp_path / "plain")
    assert last_record(out)["tagged"]["documents"] == 4


def test_the_order_of_types_changes_nothing(fewtag, task_file, corpus, tmp_path):
    for order in (1, -1):
        task = yaml.safe_load(task_file.read_text())
        task["types"] = dict(sorted(task["types"].items())[::order])
        (tmp_path / "task.yaml").write_text(yaml.safe_dump(task, sort_keys=False))
        places = ("--output", tmp_path / f"out{order}", "--store", tmp_path / f"store{order}")
        fewtag("run", "--task", tmp_path / "task.yaml", "--input", corpus, *places)
    assert content(tmp_path / "out1") == content(tmp_path / "out-1")


def test_failures_become_rows_and_too_many_give_status_3(run, corpus, out):
    (corpus / "bad.txt").write_bytes(b"\xff\xff")
    assert "max-error-rate" in run(status=3).err
    [error] = rows(out, "errors")
    assert (error["source"], error["doc_id"]) == (str(corpus / "bad.txt"), None)
    assert (error["stage"], error["reason"]) == ("read", "bad_encoding")
    assert (len(rows(out, "documents")), last_record(out)["status"]) == (4, "too_many_errors")
    run("--full", "--max-error-rate", "0.2")


def test_duplicate_ids_are_counted_and_fields_kept(run, corpus, out):
    for name in ("a.csv", "b.csv"):
        (corpus / name).write_text(f"id,text,date,source\n007,Ada left.,2020-01-02,{name}\n")
    assert "Duplicate ids 1" in run("--keep-field", "date", "--keep-field", "feed=source").out
    twins = [row for row in rows(out, "documents") if row["doc_id"] == "007"]
    assert sorted((row["source"], row["feed"], row["date"]) for row in twins) == [
        (str(corpus / name), name, "2020-01-02") for name in ("a.csv", "b.csv")
    ]


def test_an_output_inside_the_input_is_not_read(run, corpus):
    run(output=corpus / "tables")
    assert "0 new, 0 changed, 4 unchanged" in run(output=corpus / "tables").out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--input", "absent/*.txt"], "matches no file"),
        (["--prnue"], 'Did you mean "--prune"'),
        (["--num_wrokers=3"], 'Did you mean "--num_workers"'),
        (["--runner=Dask"], "unsupported runner"),
        (["--encoding", "klingon"], "not a known encoding"),
        (["--format", "xls"], "not a known format"),
        (["--keep-field", "source"], "input_source=source"),
        (["--min-score", "50"], "between 0 and 1"),
        (["--gpu", "nvidia-l4"], "DataflowRunner"),
        (["--task", "task.yaml"], "either --task"),
        (["--model", "abcdef"], "no model"),
    ],
)
def test_wrong_usage_is_refused_before_any_work(run, out, flags, message):
    assert message in run(*flags, status=2).err
    assert not out.exists()


def test_a_config_file_holds_the_settings_and_flags_win(fewtag, task_file, corpus, tmp_path):
    config = tmp_path / "job.yaml"
    settings = f"task: {task_file}\ninput: [corpus]\noutput: a\nkeep_text: true\nmin-score: 0.1\n"
    config.write_text(settings + "direct_num_workers: 2\n")
    fewtag("run", "--config", config)
    assert "text" in rows(tmp_path / "a", "documents")[0]
    fewtag("run", "--config", config, "--output", tmp_path / "b", "--no-keep-text")
    assert "text" not in rows(tmp_path / "b", "documents")[0]
    assert last_record(tmp_path / "b")["settings"]["min_score"] == 0.1
    config.write_text(settings + "prnue: true\n")
    assert 'job.yaml:6: unknown key "prnue"' in fewtag("run", "--config", config, status=2).err


def test_a_learned_model_stays_until_it_is_asked_to_relearn(fewtag, task_file, corpus, out):
    def model_used(*flags):
        fewtag("run", "--task", task_file, "--input", corpus, "--output", out, *flags)
        return last_record(out)["model"]

    plain, learned = model_used(), model_used("--learn-from-corpus")
    (corpus / "new.txt").write_text(tiny.prose(99))
    assert model_used("--learn-from-corpus") == learned != plain
    assert last_record(out)["sources"]["unchanged"] == 4
    assert model_used("--learn-from-corpus", "--relearn") != learned
    assert {row["model"] for row in rows(out, "documents")} == {last_record(out)["model"]}


def imports_of(*arguments):
    script = "import sys, pipeline; assert pipeline.main() == 0; print(*sys.modules)"
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())


def test_help_a_run_and_an_idle_run_import_only_what_they_need(model, task_file, corpus, out):
    assert not imports_of("run", "--help") & {"apache_beam", "torch", "numpy", "pydantic", "rich"}
    command = ("run", "--task", task_file, "--input", corpus, "--output", out, "--device", "cpu")
    assert imports_of(*command) & {"torch", "onnxruntime"} == {"onnxruntime"}
    assert not imports_of(*command) & {"torch", "onnxruntime"}
