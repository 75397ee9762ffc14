from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from safetensors.torch import load_file, save_file

from model_store import ConfigError, FewtagError, ModelStore, Tagger, adapt
from model_store.store.base_weights import load_base
from model_store.store.bases import find_base
from model_store.tasks.yaml_file import YamlFile
from model_store.training.recipe import Recipe
from model_store.training.train import train
from tests import tiny

RECIPES = Path(__file__).parents[2] / "recipes"


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, fewtag):
    recipe = tiny.write_recipe(tmp_path, 60, training={"checkpoint_steps": 4, "dropout": 0.1})
    whole = fewtag("train", recipe, "--output", tmp_path / "whole", "--device", "cpu").out.strip()

    def die(_, done, __):
        if done == 10:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(str(recipe), str(tmp_path / "broken"), device="cpu", progress=die)
    steps = []
    train(
        str(recipe), str(tmp_path / "broken"), device="cpu", progress=lambda *a: steps.append(a[1])
    )
    assert steps[0] == 9
    assert find_base(whole).manifest == find_base(str(tmp_path / "broken")).manifest


def test_a_low_rank_base_checks_its_backbone_and_its_models_stand_alone(tmp_path, task):
    folder = train(str(tiny.write_recipe(tmp_path, low_rank=4)), str(tmp_path / "base"))
    assert not any("embeddings.word" in name for name in load_file(folder / "weights.safetensors"))
    model = adapt(replace(task, base=str(folder)), store=ModelStore(tmp_path / "store"))

    published = tmp_path / "encoder/model.safetensors"
    save_file({name: weight + 1 for name, weight in load_file(published).items()}, published)
    with pytest.raises(FewtagError, match="checksum differs"):
        load_base(find_base(str(folder)))
    assert [e.type for e in Tagger(model).tag(["Clara went to Lima ."])[0]] == ["person", "city"]


@pytest.mark.parametrize(
    ("paper", "ablation"),
    [
        ("tadner-paper", {}),
        ("tadner-paper", {"span_filter": False, "type_names": False}),
        ("dualenc-paper", {}),
        ("dualenc-paper", {"bcrf": False, "support_examples": 0}),
    ],
)
def test_the_papers_designs_and_ablations_train_adapt_and_tag(tmp_path, task, paper, ablation):
    printed = yaml.safe_load((RECIPES / f"{paper}.yaml").read_text())
    design = printed["design"] | ablation | {"layers_averaged": 2}
    adaptation = printed["adaptation"] | {"steps": 30, "max_steps": 30, "rate": 3e-3}
    recipe = tiny.write_recipe(tmp_path, 300, design=design, adaptation=adaptation)
    on_base = replace(task, base=str(train(str(recipe), str(tmp_path / "base"))))
    model = adapt(on_base, store=ModelStore(tmp_path / "store"))
    [found] = Tagger(model).tag(["Ada went to Berlin."])
    assert (0, 3, "person") in [(e.start, e.end, e.type) for e in found]
    assert not model.manifest.readout.bio
    assert (model.manifest.readout.filter_threshold is None) == (paper[0] == "d" or bool(ablation))
    with pytest.raises(ConfigError, match="not trained for the method combined"):
        adapt(replace(on_base, method="combined"))


@pytest.mark.parametrize("name", ["small", "large"])
def test_bundled_bases_match_their_recipes_and_size_limits(name):
    recipe, base = YamlFile(str(RECIPES / f"{name}.yaml")).validate(Recipe), find_base(name)
    assert (base.manifest.design, base.manifest.adaptation) == (recipe.design, recipe.adaptation)
    assert base.manifest.encoder == recipe.encoder
    size = sum(len(base.read(file)) for file in base.manifest.checksums)
    assert size <= {"small": 45e6, "large": 20e6}[name]
