"""The errors that a caller can act on."""

from collections.abc import Iterable
from difflib import get_close_matches


class FewtagError(Exception):
    """The work failed. The message is written for the user."""


class ConfigError(FewtagError):
    """A task, flag or file is wrong. Raised before any work starts."""


def did_you_mean(wrong: str, known: Iterable[str]) -> str:
    """A sentence to append to an error: the closest known name, or else all of them."""
    by_folded = {name.casefold(): name for name in known}
    close = get_close_matches(wrong.casefold(), by_folded, n=1, cutoff=0.7)
    if close:
        return f' Did you mean "{by_folded[close[0]]}"?'
    return f" Choose from: {', '.join(sorted(by_folded.values()))}." if by_folded else ""


def check_format(found: int, known: int, what: str) -> None:
    """Refuse something that a later release stored."""
    if found > known:
        raise ConfigError(
            f"{what} has format version {found}, and this fewtag reads up to {known}. "
            "Upgrade fewtag."
        )
