"""Asking for an adapted model. If the store has it, PyTorch is never imported."""

import logging
import os
from collections.abc import Sequence
from dataclasses import asdict, replace

from model_store.errors import ConfigError
from model_store.methods.design import best_method
from model_store.progress import Progress, silent
from model_store.store.bases import find_base
from model_store.store.manifest import StoredModel
from model_store.store.store import ModelStore, content_address
from model_store.tasks.task import Task, load_task

logger = logging.getLogger(__name__)

ADAPTATION_VERSION = 3
"""Raised by a release that adapts differently, so that it does not reuse earlier results."""
SAMPLE_SENTENCES = 12_000
"""The most unlabelled sentences that anything here uses."""
_ENOUGH_TO_DISTIL = 40_000


def reference(task: Task, unlabelled: Sequence[str] = ()) -> str:
    """The hash of everything that decides the adapted model. The task's name is not part of it."""
    base = find_base(task.base).manifest
    method = task.method or best_method(base.design)
    if not set(base.design.methods) >= (
        {"tadner", "dualenc"} if method == "combined" else {method}
    ):
        raise ConfigError(f"the base {base.name} was not trained for the method {method}.")
    partner = base.adaptation.partner
    return content_address(
        {
            "version": ADAPTATION_VERSION,
            "partner": reference(replace(task, base=partner)) if partner and unlabelled else None,
            "base": [base.checksums, base.design.model_dump(), base.adaptation.model_dump()],
            "method": method,
            "types": task.types,
            "examples": [asdict(example) for example in task.examples],
            "unlabelled": list(unlabelled[: base.adaptation.unlabelled_sentences]),
        }
    )


def adapt(
    task: Task | str | os.PathLike[str],
    *,
    store: ModelStore | None = None,
    unlabelled: Sequence[str] = (),
    device: str = "auto",
    progress: Progress = silent,
) -> StoredModel:
    """The model for a task or task file: from the store, or else adapted now and stored.

    `unlabelled` holds sentences of the corpus in random order; the model also learns from the
    first of them.
    """
    task = task if isinstance(task, Task) else load_task(task)
    store, ref = store or ModelStore(), reference(task, unlabelled)
    if model := store.find(ref):
        return model
    progress("Adapting", 0, 1)
    from model_store.adaptation.fit import fit
    from model_store.adaptation.fitted import save

    return save(store, ref, fit(task, unlabelled, device=device, progress=progress))


def distil(
    teacher: StoredModel,
    unlabelled: Sequence[str],
    *,
    store: ModelStore,
    device: str = "auto",
    progress: Progress = silent,
) -> StoredModel:
    """A student of `teacher` on these sentences: from the store, or else trained now and stored."""
    if len(unlabelled) < 10:
        raise ConfigError(
            f"{len(unlabelled)} sentences are too few to distil on: the sample is too small. "
            f"Give about {_ENOUGH_TO_DISTIL:,} words or more, or leave out --fast."
        )
    ref = content_address([ADAPTATION_VERSION, "student", teacher.ref, list(unlabelled)])
    if not (model := store.find(ref)):
        progress("Distilling", 0, 1)
        from model_store.adaptation.distillation import train_student
        from model_store.adaptation.fitted import save

        model = save(store, ref, train_student(teacher, unlabelled, device, progress))
    if report := model.manifest.student:
        logger.info(
            "The student's agreement with its teacher on held-back text is F1 %.1f, "
            "and its speed-up is %.1fx.",
            100 * report.agreement,
            report.speed_up,
        )
        if report.words < _ENOUGH_TO_DISTIL:
            logger.warning(
                "The sample is too small for a good student: %s words, where about %s are needed.",
                f"{report.words:,}",
                f"{_ENOUGH_TO_DISTIL:,}",
            )
    return model
