"""The bundled base, on the demo's task."""

from dataclasses import replace
from pathlib import Path

import pytest

from model_store import Tagger, Task, adapt, load_task
from model_store.tasks.markup import parse_markup

DEMO = Path(__file__).parents[2] / "examples/demo/task.yaml"
PEOPLE = Task(
    types={"person": "person", "company": "company"},
    examples=[
        parse_markup("[Maria Lopez](person) left [Siemens](company) last spring."),
        parse_markup("The deal with [Oracle](company) was signed by [Tom Baker](person)."),
    ],
)


def mentions(tagger, text):
    return {(text[entity.start : entity.end], entity.type) for entity in tagger.tag([text])[0]}


@pytest.mark.parametrize("runtime", ["auto", "torch"])
def test_the_demo_task_finds_mentions_that_its_examples_lack(runtime):
    tagger = Tagger(adapt(DEMO, device="cpu"), runtime=runtime, device="cpu")
    assert mentions(tagger, "Louis Pasteur studied cholera, and Davy isolated potassium.") == {
        ("Louis Pasteur", "scientist"),
        ("cholera", "disease"),
        ("Davy", "scientist"),
        ("potassium", "chemical"),
    }


@pytest.mark.parametrize("method", ["tadner", "dualenc"])
def test_names_alone_are_enough(method):
    tagger = Tagger(adapt(replace(load_task(DEMO), examples=(), method=method)))
    assert ("tuberculosis", "disease") in mentions(tagger, "Many of them died of tuberculosis.")


def test_numbers_log_lines_and_pronouns_are_not_people():
    tagger = Tagger(adapt(PEOPLE))
    sparse = [
        "She said that he would send it to them.",
        "1047 2210 88.5 19 300",
        "2024-11-02 09:14:07 WARN cache miss ratio 0.31 after 4096 requests",
        "They did not know who it was.",
    ]
    assert tagger.tag(sparse) == [()] * 4
    assert mentions(tagger, "Sarah O'Neil's team moved to Nokia.") == {
        ("Sarah O'Neil", "person"),
        ("Nokia", "company"),
    }
