"""Split raw text into words, the units that a mention is made of.

Training data goes through the same rules as users' text, so the two agree.
"""

import regex

_CJK = r"\p{Han}\p{Hiragana}\p{Katakana}"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}\u00ad\u200c\u200d]--[{_CJK}]]"
_CLITIC = rf"(?i:['’](?:s|re|ve|ll|d|m))(?!{_LETTER})"
# "Berlin-based" and "cocaine-induced" hold a mention; "COVID-19" and "Coca-Cola" are one.
_MODIFIER = rf"(?:[a-z]{{3,}}ed|born|like|led|dependent|resistant|specific)(?!{_LETTER})"
_ABBREVIATION = (
    "Mr|Mrs|Ms|Dr|Prof|St|Mt|Ft|Jr|Sr|Inc|Corp|Co|Ltd|Bros|Gen|Col|Lt|Sgt|Capt|Rev|Hon|Sen|Rep|"
    "Gov|Ave|Blvd|Jan|Feb|Aug|Sept|Oct|Nov|Dec|vs|v|etc|al"
)
_WORD = regex.compile(
    rf"""
      [A-Za-z]{{2,}}+(?=[ ,])                             # most words, so tried first
    | https?://[!-~--[<>"]]*[A-Za-z0-9/=_\#-]
    | (?:\p{{L}}\.){{2,}}(?!{_LETTER})                    # U.S.
    | (?:{_ABBREVIATION}|Ph\.D)\.(?!{_LETTER})
    | \p{{Lu}}\.(?=\s+\S)                                 # an initial
    | {_CLITIC}
    | (?![\u200c\u200d\ufe0f]){_LETTER}++
      (?: (?: [-\u2010\u2011](?!{_MODIFIER})
            | (?!{_CLITIC})['’]                           # O'Neil
            | (?<=\d)[.,:/](?=\d)                         # 1,200.50
            | \.(?=[a-z]{{2}})                            # example.org
            | [&@] | _++
          ) {_LETTER}++
      )*+
    | \.{{2,}}+ | -{{2,}}+ | _{{2,}}+ | '' | ``
    | (?![\s\p{{Cc}}\p{{Cf}}])\X                          # a mark, an emoji, a CJK character
    """,
    regex.VERBOSE | regex.V1,
)
_SURROGATE = regex.compile("[\ud800-\udfff]")


def split_words(text: str) -> list[tuple[int, int]]:
    """The start and end of each word, in code points."""
    return [match.span() for match in _WORD.finditer(text)]


def word_end(text: str, start: int, limit: int) -> int:
    """Where the word at `start` ends, at `limit` at the latest."""
    match = _WORD.search(text, start, limit)
    return match.end() if match else limit


def without_surrogates(text: str) -> str:
    """Replace each lone surrogate, which UTF-8 cannot hold, by U+FFFD. Offsets do not move."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
