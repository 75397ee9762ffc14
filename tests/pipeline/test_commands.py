"""try, adapt, eval, models and suggest."""

import io
import json
import os
import pty
import random
import re
import subprocess
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from model_store import Example, Span, load_task
from model_store.tasks.labelled import read_labelled
from model_store.tasks.markup import parse_markup
from pipeline.cli.commands.suggest_ import as_task_line
from tests import tiny
from tests.tables import last_record, rows


@pytest.fixture
def gold(tmp_path):
    rng = random.Random(5)
    lines = (json.dumps(tiny.labelled_sentence(rng)) for _ in range(60))
    (tmp_path / "gold.jsonl").write_text("\n".join(lines))
    return tmp_path / "gold.jsonl"


@pytest.fixture
def unlabelled(tmp_path):
    (tmp_path / "pool.txt").write_text(tiny.prose("pool", 120))
    return tmp_path / "pool.txt"


def test_try_reads_an_argument_or_standard_input(fewtag, task_file, monkeypatch):
    plain = fewtag("try", "--task", task_file, "Clara went to Oslo.").out
    assert re.search(r"14 +18 +Oslo +city", plain)
    assert "\x1b" not in plain
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"it fell.\r\nClara left.")))
    [found] = json.loads(fewtag("try", "--task", task_file, "--json").out)
    assert [found[key] for key in ("start_char", "end_char", "text", "type")] == [
        10,
        15,
        "Clara",
        "person",
    ]


def test_try_colours_a_terminal(model):
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "pipeline", "try", "--model", model.ref, "Clara left."]
    environment = {k: v for k, v in os.environ.items() if k != "NO_COLOR"} | {"TERM": "xterm"}
    subprocess.run(command, stdout=terminal, check=True, env=environment)
    assert re.search(rb"\x1b\[[\d;]+mClara\x1b\[0m", os.read(screen, 9999))


def test_adapt_prints_a_reference_that_models_shows_and_removes(
    fewtag, task_file, tmp_path, monkeypatch
):
    monkeypatch.setenv("FEWTAG_STORE", str(tmp_path))
    [ref] = fewtag("adapt", "--task", task_file).out.splitlines()
    assert ref in fewtag("models").out
    assert yaml.safe_load(fewtag("models", "show", ref).out)["types"] == tiny.TASK["types"]
    fewtag("models", "remove", ref)
    assert "no model" in fewtag("try", "--model", ref, "text", status=2).err


def test_eval_scores_gold_overall_by_type_and_by_threshold(fewtag, task_file, gold):
    result = json.loads(fewtag("eval", "--task", task_file, "--gold", gold, "--json").out)
    assert result["f1"] > 0.9
    assert result["gold"] == sum(len(example.spans) for example in read_labelled(str(gold)))
    assert set(result["per_type"]) == {"person", "city"}
    table = fewtag("eval", "--task", task_file, "--gold", gold, "--min-score", "1").out
    assert re.search(r"overall +0 +0 +0 ", table)
    assert re.search(r"missed +person", table)
    gold.write_text('{"tokens": ["Ada"], "spans": [[0, 1, "PER"]]}')
    assert "none of its types" in fewtag("eval", "--task", task_file, "--gold", gold, status=2).err


def test_without_gold_eval_cross_validates(fewtag, task_file):
    result = json.loads(fewtag("eval", "--task", task_file, "--json").out)
    assert result["gold"] == 4
    assert result["right"] >= 3
    assert sorted(result["needs_examples"]) == ["city", "person"]


def test_a_fast_student_follows_its_teacher(fewtag, task_file, unlabelled, gold, out):
    adapted = fewtag("adapt", "--task", task_file, "--fast", "--unlabelled", unlabelled)
    assert re.search("agreement.*speed-up", adapted.err)
    assert "sample is too small" in adapted.err
    ref = adapted.out.strip()
    assert json.loads(fewtag("models", "show", ref, "--json").out)["student"]["agreement"] > 0.8
    assert json.loads(fewtag("eval", "--model", ref, "--gold", gold, "--json").out)["f1"] > 0.85
    fewtag("run", "--task", task_file, "--fast", "--input", unlabelled, "--output", out)
    assert last_record(out)["model"] == rows(out, "entities")[0]["model"] == ref
    assert "--unlabelled" in fewtag("adapt", "--task", task_file, "--fast", status=2).err


def test_suggestions_can_be_pasted_into_the_task(fewtag, task_file, unlabelled, tmp_path):
    command = ("suggest", "--task", task_file, "--input", unlabelled, "-n", "5")
    (tmp_path / "task.yaml").write_text("types: [person, city]\nexamples:\n" + fewtag(*command).out)
    (tmp_path / "more.jsonl").write_text(fewtag(*command, "--jsonl").out)
    pasted = load_task(tmp_path / "task.yaml").examples
    assert len(pasted) == 5
    assert all(example.spans and example.text in unlabelled.read_text() for example in pasted)
    assert set(read_labelled(str(tmp_path / "more.jsonl"))) == set(pasted)


@given(st.text(), st.text(min_size=1), st.text("[]()\\\"'#: -"))
def test_a_suggestion_parses_back_exactly(before, mention, after):
    example = Example(before + mention + after, (Span(len(before), len(before + mention), "x"),))
    line = as_task_line(example)
    assert "\n" not in line
    assert parse_markup(yaml.safe_load(f"examples:\n{line}")["examples"][0]) == example
