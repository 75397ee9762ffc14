import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from model_store.tasks.examples import Example, Sentence, Span, fit_to_windows, to_sentence
from model_store.text.pieces import CONTEXT, WINDOW, PieceEncoder, length_batches
from model_store.text.words import split_words


def words_of(text):
    return [text[start:end] for start, end in split_words(text)]


@pytest.fixture(scope="module")
def pieces(model):
    return PieceEncoder(model.read("tokenizer.json").decode())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("in Berlin.", "in Berlin ."),
        ("O'Neil's dog", "O'Neil 's dog"),
        ("O’Neil’s", "O’Neil ’s"),
        ("the U.S. Army", "the U.S. Army"),
        ("$1,200.50, paid", "$ 1,200.50 , paid"),
        ("Dr. J. Smith", "Dr. J. Smith"),
        ("COVID-19 (AT&T)", "COVID-19 ( AT&T )"),
        ("a Berlin-based firm", "a Berlin - based firm"),
        ("_Alice_ and snake_case", "_ Alice _ and snake_case"),
        ("see https://a.example/x?y=1.", "see https://a.example/x?y=1 ."),
        ("東京に", "東 京 に"),
        ("Jose\u0301👩‍🚀ok", "Jose\u0301 👩‍🚀 ok"),
    ],
)
def test_raw_text_splits_as_the_training_data_does(text, expected):
    assert words_of(text) == expected.split()
    assert words_of(expected) == expected.split()


@given(st.text())
def test_words_are_ordered_and_leave_out_nothing_visible(text):
    position = 0
    for start, end in [*split_words(text), (len(text), len(text) + 1)]:
        assert position <= start < end
        assert all(unicodedata.category(c)[0] in "CZ" for c in text[position:start])
        position = end


def test_a_mark_inside_a_word_splits_it_there():
    sentence = to_sentence(Example("anti-TNF drugs", (Span(5, 8, "protein"),)))
    assert sentence == Sentence(("anti-", "TNF", "drugs"), (Span(1, 2, "protein"),))


@given(
    st.lists(
        st.sampled_from(["Ada", "the", "zzzzz", "q" * 500, "\u200b"]), min_size=1, max_size=400
    )
)
def test_windows_tag_each_word_once_with_context_on_both_sides(pieces, words):
    windows = pieces.windows(words)
    firsts = [window.ids[at] for window in windows for at in window.firsts]
    assert firsts == [pieces.windows([word])[0].ids[1] for word in words]
    assert all(len(window.ids) <= WINDOW + 2 for window in windows)
    assert all(window.firsts[0] > CONTEXT // 2 for window in windows[1:])
    assert all(len(window.ids) - window.firsts[-1] > CONTEXT // 2 for window in windows[:-1])


def test_a_long_example_is_cut_between_its_mentions(pieces):
    spans = tuple(Span(at, at + 3, "city") for at in range(0, 500, 5))
    parts = fit_to_windows(Sentence(("the",) * 500, spans), pieces)
    assert sum(len(part.words) for part in parts) == 500
    assert [span.end - span.start for part in parts for span in part.spans] == [3] * 100


def test_batches_stay_under_the_budget():
    assert length_batches([9, 2, 3, 50, 3], 10) == [[1, 2, 4], [0], [3]]
