"""The transforms, in a user's own pipeline."""

import re
from pathlib import Path

import apache_beam as beam
import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.testing.util import assert_that, equal_to

from model_store import Tagger
from tests.tables import content, rows
from transforms import Document, ReadDocuments, SplitSentences, TagEntities, WriteTables
from transforms.tagging import tag_documents


def test_the_documented_example_runs(task_file, corpus, tmp_path, monkeypatch, run, out):
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    assert len([line for line in example.splitlines() if line]) <= 10
    (tmp_path / "task.yaml").write_text(task_file.read_text())
    monkeypatch.chdir(tmp_path)
    exec(example, {})
    run()
    assert rows(out, "entities")
    assert content(tmp_path / "tables") == content(out)


def test_tagging_keeps_windows_and_loads_the_model_once(model):
    def described(document, timestamp=beam.DoFn.TimestampParam):
        return int(timestamp), [document.text[e.start : e.end] for e in document.entities]

    options = PipelineOptions(direct_num_workers=3, direct_running_mode="multi_threading")
    pipeline = beam.Pipeline("FnApiRunner", options)
    found = (
        pipeline
        | beam.Create(range(6))
        | beam.Map(lambda n: beam.window.TimestampedValue(Document(doc_id="", text="Ada left."), n))
        | beam.WindowInto(beam.window.FixedWindows(2))
        | TagEntities(model, device="cpu")
        | beam.Map(described)
    )
    assert_that(found, equal_to([(n, ["Ada"]) for n in range(6)]))
    metrics = pipeline.run().metrics().query()
    by_name = {m.key.metric.name: m.committed for kind in metrics.values() for m in kind}
    assert (by_name["documents"], by_name["words"], by_name["entities"]) == (6, 12, 6)
    assert (by_name["errors"], by_name["model_load_ms"].count) == (0, 1)
    assert by_name["batch_size"].count >= 1


def test_bundles_that_run_twice_and_a_second_pipeline_leave_no_duplicate(model, corpus, out):
    for flags in ([], ["--direct_runner_bundle_repeat=1"]):
        with beam.Pipeline("FnApiRunner", PipelineOptions(flags)) as pipeline:
            documents = pipeline | ReadDocuments(corpus) | SplitSentences()
            _ = documents | TagEntities(model) | WriteTables(out, keep_text=True)
        assert sorted(row["text"] for row in rows(out, "documents")) == sorted(
            path.read_text() for path in corpus.iterdir()
        )


def test_a_document_that_breaks_the_model_does_not_sink_its_batch(model, monkeypatch):
    tagger = Tagger(model, device="cpu")
    tag = tagger.tag

    def fragile(sentences, **options):
        if "poison" in sentences:
            raise RuntimeError("boom")
        return tag(sentences, **options)

    monkeypatch.setattr(tagger, "tag", fragile)
    documents = [
        Document(doc_id="", text=text) for text in ("Ada left.", "poison", None, "Ada left.")
    ]
    done = tag_documents(documents, tagger)
    assert [d.failure.reason if d.failure else len(d.entities) for d in done] == [
        1,
        "model_error",
        "not_text",
        1,
    ]

    monkeypatch.setattr(tagger._tagger, "tag", None)
    with pytest.raises(TypeError):
        tag_documents(documents, tagger)
