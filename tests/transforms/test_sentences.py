import pytest
from hypothesis import given
from hypothesis import strategies as st

from transforms.sentences import split_sentences


def sentences(text, **options):
    return [text[start:end] for start, end in split_sentences(text, **options)]


@pytest.mark.parametrize("eol", ["\n", "\r\n", "\r"])
def test_wraps_join_and_blank_lines_headings_and_list_items_break(eol):
    text = "# Title\nDr. Li went to\nthe U.S. in May. He left\n \nNo stop\n- one\n- two\n"
    expected = [
        "# Title",
        "Dr. Li went to\nthe U.S. in May.",
        "He left",
        "No stop",
        "- one",
        "- two",
    ]
    assert sentences(text.replace("\n", eol)) == [s.replace("\n", eol) for s in expected]


def test_a_long_sentence_is_cut_between_words():
    assert sentences("alpha beta gamma delta", max_chars=12) == ["alpha beta", "gamma delta"]
    assert sentences("x" * 50 + " y", max_chars=12) == ["x" * 50, "y"]
    assert sentences("東" * 20, max_chars=12) == ["東" * 11, "東" * 9]


@given(
    st.lists(st.sampled_from([*'ab. \n\r\t!?"#-É😀東。\u0301\ud800\x00\u2028', "Mr. ", ". The"]))
)
def test_sentences_are_ordered_trimmed_and_leave_out_only_white_space(parts):
    text, position = "".join(parts), 0
    for start, end in split_sentences(text, max_chars=10):
        assert position <= start < end
        assert not text[position:start].strip()
        assert text[start:end] == text[start:end].strip()
        position = end
    assert not text[position:].strip()
