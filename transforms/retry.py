"""Retrying storage faults that may pass."""

import errno
from collections.abc import Callable
from typing import ParamSpec, TypeVar

import tenacity

from model_store.errors import FewtagError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

ATTEMPTS = 4
FIRST_WAIT_SECONDS = 0.5
_LASTING = (
    FewtagError,
    FileExistsError,
    FileNotFoundError,
    IsADirectoryError,
    NotADirectoryError,
    PermissionError,
)


def _may_pass(error: BaseException) -> bool:
    # Each storage library has exceptions of its own, so it is the lasting faults that are listed.
    is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EROFS)
    return isinstance(error, Exception) and not is_full and not isinstance(error, _LASTING)


def retried(
    call: Callable[Arguments, Result], /, *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Call storage, again after a growing wait if it fails."""
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_may_pass),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=tenacity.wait_exponential(FIRST_WAIT_SECONDS),
        reraise=True,
    )
    return retrying(call, *args, **kwargs)
