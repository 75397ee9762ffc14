"""Distilling an adapted model into a student of a few layers, on the user's own text."""

import math
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from model_store.adaptation.fitted import Fitted
from model_store.adaptation.soft_losses import distillation_loss
from model_store.adaptation.student_recall import match_recall
from model_store.methods.encoder import Batch
from model_store.methods.scorer import Scorer
from model_store.progress import Progress
from model_store.runtime.device import resolve_device
from model_store.runtime.onnx_export import is_exportable
from model_store.runtime.sentence_tagger import SentenceTagger
from model_store.runtime.tagger import load_scorer, load_tagger
from model_store.scoring.f1 import as_spans, count
from model_store.store.backbones import set_dropout
from model_store.store.base_weights import load_base
from model_store.store.bases import find_base
from model_store.store.manifest import Readout, StoredModel, StudentReport
from model_store.tasks.examples import Example
from model_store.text.pieces import PieceEncoder, Window, shuffled_batches
from model_store.text.words import split_words
from model_store.training.optimiser import Optimiser

_LAYERS = 4
_MAX_WIDTH = 384
_BATCH_PIECES = 512
_TRAINING_PIECES = 800_000
_MAX_EPOCHS = 10
_RATE, _HEAD_RATE = 3e-4, 1e-3
_MAX_HELD_BACK = 600
_LABELLED_AT_ONCE = 500


@dataclass(frozen=True)
class _Lesson:
    window: Window
    scores: Tensor
    """The teacher's, (words, scores)."""


def _untrained_student(teacher: StoredModel, tagger: SentenceTagger) -> tuple[Scorer, PieceEncoder]:
    """The first layers of the teacher if it is narrow, and otherwise of the small base.

    Unlike layers picked from all depths they still work together, and so know words that the
    sample lacks.
    """
    described = teacher.manifest.scorer
    is_narrow = described["backbone"].get("hidden_size", math.inf) <= _MAX_WIDTH
    if is_narrow and is_exportable(student := load_scorer(teacher)):
        pieces = tagger.pieces
    else:
        small = load_base(find_base("small"))
        student = Scorer.of(small, torch.zeros(described["labels"], small.encoder.width))
        pieces = small.pieces
    backbone: Any = student.encoder.backbone
    backbone.encoder.layer = backbone.encoder.layer[:_LAYERS]
    backbone.config.num_hidden_layers = len(backbone.encoder.layer)
    return student, pieces


def _lessons(
    teacher: SentenceTagger, pieces: PieceEncoder, texts: Sequence[str], progress: Progress
) -> list[_Lesson]:
    """Both models score the same words, so their tokenizers need not agree."""
    lessons = []
    for done in range(0, len(texts), _LABELLED_AT_ONCE):
        progress("Labelling the sample", done, len(texts))
        for text, scores in teacher.scores(texts[done : done + _LABELLED_AT_ONCE]).items():
            window = pieces.windows([text[start:end] for start, end in split_words(text)])[0]
            lessons.append(_Lesson(window, torch.as_tensor(scores)[: len(window.firsts)].clone()))
    return lessons


def _has_mention(lesson: _Lesson, readout: Readout) -> bool:
    tags = lesson.scores[:, :3] if readout.two_stage else lesson.scores[:, 3:] * readout.scale
    return bool(tags.softmax(1)[:, 0].min() < 0.6)


def _schedule(lessons: list[_Lesson], readout: Readout) -> list[list[list[_Lesson]]]:
    """Epochs of batches. In a sparse corpus each takes only as many empty sentences as others."""
    rng, budget = random.Random(0), _TRAINING_PIECES
    epochs: list[list[list[_Lesson]]] = []
    rich = [lesson for lesson in lessons if _has_mention(lesson, readout)]
    empty = [lesson for lesson in lessons if not _has_mention(lesson, readout)]
    while budget > 0 and len(epochs) < _MAX_EPOCHS:
        drawn = rich + rng.sample(empty, min(len(empty), max(len(rich), 1000)))
        lengths = [len(lesson.window.ids) for lesson in drawn]
        batches = shuffled_batches(lengths, _BATCH_PIECES, rng)[: budget // _BATCH_PIECES + 1]
        epochs.append([[drawn[row] for row in rows] for rows in batches])
        budget -= sum(lengths)
    return epochs


def _teach(student: Scorer, lessons: list[_Lesson], readout: Readout, progress: Progress) -> None:
    epochs = _schedule(lessons, readout)
    steps = [batch for epoch in epochs for batch in epoch]
    optimiser = Optimiser(student, rate=_RATE, head_rate=_HEAD_RATE, steps=len(steps), warmup=0.05)
    set_dropout(student.train(), 0.1 if len(epochs) > 4 else 0.0)
    device = student.labels.device
    for step, batch in enumerate(steps):
        scores = student(Batch.of([lesson.window for lesson in batch], device))
        wanted = torch.cat([lesson.scores for lesson in batch]).to(device)
        optimiser.step(step, distillation_loss(scores, wanted, readout))
        progress("Distilling", step + 1, len(steps))
    student.eval()


def _timed(tagger: SentenceTagger, texts: Sequence[str]) -> tuple[list[Example], float]:
    tagger.tag(texts[:8])
    started = time.perf_counter()
    found = tagger.tag(texts)
    seconds = time.perf_counter() - started
    return [Example(text, as_spans(e)) for text, e in zip(texts, found, strict=True)], seconds


def train_student(
    teacher: StoredModel, unlabelled: Sequence[str], device: str, progress: Progress
) -> Fitted:
    """Train on most of the sentences, and compare with the teacher on the rest."""
    torch.manual_seed(0)
    held_back = unlabelled[: min(len(unlabelled) // 10, _MAX_HELD_BACK)]
    texts = unlabelled[len(held_back) :]
    tagger, readout = load_tagger(teacher, device=device), teacher.manifest.readout
    student, pieces = _untrained_student(teacher, tagger)
    lessons = _lessons(tagger, pieces, texts, progress)
    _teach(student.to(resolve_device(device)), lessons, readout, progress)

    about = {"name", "base", "method", "types", "n_examples", "n_unlabelled"}
    fitted = Fitted(student, pieces, readout, teacher.manifest.model_dump(include=about))
    theirs, teacher_seconds = _timed(tagger, held_back)
    wanted = sum(len(example.spans) for example in theirs)
    fitted = replace(fitted, readout=match_recall(fitted.tagger(), held_back, wanted))
    ours, student_seconds = _timed(fitted.tagger(), held_back)
    agreed = count(theirs, [example.spans for example in ours])
    report = StudentReport(
        teacher=teacher.ref,
        agreement=round(agreed.f1, 4) if agreed.gold or agreed.predicted else 1.0,
        speed_up=round(teacher_seconds / student_seconds, 1),
        words=sum(len(text.split()) for text in texts),
    )
    return replace(fitted, about=fitted.about | {"student": report})
