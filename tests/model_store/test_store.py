import json
from dataclasses import replace
from pathlib import Path

import pytest

from model_store import ConfigError, FewtagError, ModelStore, Tagger, adapt
from model_store.adaptation.request import reference
from model_store.store import store as store_module


@pytest.fixture
def own(tmp_path):
    return ModelStore(tmp_path / "store [1]")


def test_an_unchanged_task_is_never_adapted_twice(task, model, monkeypatch):
    monkeypatch.setattr("model_store.adaptation.fit.fit", None)
    reordered = replace(
        task, name="other", types=dict(reversed(task.types.items())), examples=task.examples[::-1]
    )
    assert adapt(reordered) == model


def test_any_real_change_gives_another_reference(task):
    variants = [
        task,
        replace(task, examples=task.examples[1:]),
        replace(task, types=task.types | {"city": "town"}),
        replace(task, method="tadner"),
        replace(task, base="small"),
    ]
    assert len({*map(reference, variants), reference(task, ["some text"])}) == 6


def test_adapting_again_gives_the_same_files(task, model, own):
    assert adapt(task, store=own, device="cpu").manifest.checksums == model.manifest.checksums


def test_an_interrupted_write_leaves_no_model(model, own, monkeypatch):
    write = store_module.write_whole

    def fail_on_graph(url, content):
        if url.endswith(".onnx"):
            raise OSError("disk full")
        write(url, content)

    with monkeypatch.context() as patch:
        patch.setattr(store_module, "write_whole", fail_on_graph)
        with pytest.raises(OSError, match="disk full"):
            own.copy(model)
    assert own.models() == []
    assert own.copy(model) == own.get(model.ref[:6]) == own.get(own.models()[0].url)


def test_a_damaged_file_is_refused_and_can_be_removed(model, own):
    copy = own.copy(model)
    [graph] = Path(copy.url).glob("*.onnx")
    graph.write_bytes(graph.read_bytes()[:-1] + b"!")
    with pytest.raises(FewtagError, match="does not match its checksum"):
        Tagger(copy, device="cpu")
    own.remove(model.ref)
    assert not Path(copy.url).exists()


def test_a_newer_format_is_refused(model, own):
    manifest = Path(own.copy(model).url, "model.json")
    manifest.write_text(json.dumps({"format_version": 2}))
    with pytest.raises(ConfigError, match=r"format version 2.*Upgrade"):
        own.get(model.ref)
