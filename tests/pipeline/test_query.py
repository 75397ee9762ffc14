import csv
import io
import json
import re
from pathlib import Path

import pytest

from pipeline.answers.tables import with_tables
from tests.tables import rows


@pytest.fixture
def ask(fewtag, out):
    return lambda sql: json.loads(fewtag("query", out, sql, "--format", "json").out)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "it's [an] out=1"


def test_views_fold_mentions_and_pair_them(run, ask, tmp_path):
    source = tmp_path / "a.csv"
    source.write_text(
        'text\n"Ada Lovell went to Oslo. Then ada\n  lovell left."\nAda Lovell saw Oslo.'
    )
    run(source=source)
    assert ask("SELECT mention, n_mentions, n_documents FROM mentions") == [
        {"mention": "ada lovell", "n_mentions": 3, "n_documents": 2},
        {"mention": "oslo", "n_mentions": 2, "n_documents": 2},
    ]
    [pair] = ask("FROM cooccurrences")
    assert (pair["mention_a"], pair["mention_b"], pair["n_sentences"]) == ("oslo", "ada lovell", 2)
    [record] = ask("FROM runs")
    assert (record["status"], record["documents"], record["entities"]) == ("succeeded", 2, 5)
    assert ask("SELECT tagged_at, 'nan'::DOUBLE AS x FROM documents")[0]["x"] is None


def test_without_sql_it_describes_the_output(run, fewtag, out):
    run()
    shown = fewtag("query", out).out
    for expected in ("errors: source, doc_id", "cooccurrences:", "4 documents", "person"):
        assert expected in shown


def test_formulas_stay_text_in_csv_and_markup_stays_text_in_tables(run, fewtag, out):
    run()
    sql = "SELECT '=1+1' AS \"=a\", ' @x', '-2', -2, 'a,\"b\"', '[bold]x' || chr(27)"
    header, row = csv.reader(io.StringIO(fewtag("query", out, sql, "--format", "csv").out))
    assert (header[0], row[:5]) == ("'=a", ["'=1+1", "' @x", "'-2", "-2", 'a,"b"'])
    assert "[bold]x\ufffd" in fewtag("query", out, sql).out


def test_mistakes_are_usage_errors(run, fewtag, out):
    assert "not the output" in fewtag("query", out, status=2).err
    run()
    assert "entities" in fewtag("query", out, "FROM entitys", status=2).err


def test_a_query_that_a_run_overtakes_starts_again_on_the_new_state(run, out):
    run()
    generations = []

    def count(connection, state):
        generations.append(state.generation)
        if len(generations) == 1:
            run("--full")
        return connection.execute(
            "SELECT count(*), count(DISTINCT run_id) FROM documents"
        ).fetchone()

    assert with_tables(str(out), count) == (4, 1)
    assert generations == [1, 2]


def test_the_documented_recipes_agree_with_the_rows(run, tmp_path, monkeypatch):
    run(output=tmp_path / "tables")
    people = sum(row["type"] == "person" for row in rows(tmp_path / "tables", "entities"))
    page = (Path(__file__).parents[2] / "docs/answers.md").read_text()
    recipes = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(recipes) == 3
    monkeypatch.chdir(tmp_path)
    for recipe in recipes:
        exec(recipe, scope := {})
        assert re.search(rf"person\W+{people}\b", str(scope["counts"]))
