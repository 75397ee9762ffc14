"""Adapting a base model to a task."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import median

import torch

from model_store.adaptation import calibration
from model_store.adaptation.fitted import Fitted
from model_store.adaptation.learner import Learner, RisingLoss
from model_store.adaptation.outside_penalty import missed_share, penalise_outside
from model_store.adaptation.pseudo_labels import pseudo_label
from model_store.adaptation.readout import freeze
from model_store.adaptation.self_training import self_train
from model_store.adaptation.threshold import choose_threshold
from model_store.methods.design import best_method
from model_store.progress import Progress, silent
from model_store.runtime.device import allowed_cores, resolve_device
from model_store.store.base_weights import load_base
from model_store.store.bases import find_base
from model_store.tasks.examples import fit_to_windows, to_sentence
from model_store.tasks.task import Task


def _fine_tune(learner: Learner, progress: Progress) -> None:
    settings, support = learner.settings, learner.support
    per_epoch = len(learner.epoch(support))
    # Many examples need fewer passes each, so the steps grow with the root of the support set.
    steps = max(round(settings.steps * math.sqrt(per_epoch)), settings.epochs * per_epoch)
    steps = min(steps, settings.max_steps)
    epochs = [learner.epoch(support)[:steps] for _ in range(math.ceil(steps / per_epoch))]
    mentions = Counter(span.label for sentence in support for span in sentence.spans)
    is_one_shot = median(mentions.values() or [0]) < 4
    stopping = RisingLoss(settings.patience[0 if is_one_shot else 1])
    # A margin around a type's only example overfits it.
    margin = 0 if is_one_shot else settings.margin
    if margin and learner.method != "tadner":
        learner.calibration = calibration.WITH_MARGIN
    loss = partial(learner.loss, margin=margin)
    learner.train(epochs, loss, partial(progress, "Adapting"), stopping)


def fit(
    task: Task, unlabelled: Sequence[str] = (), *, device: str = "auto", progress: Progress = silent
) -> Fitted:
    """Fine-tune on the examples, learn from the unlabelled sentences, and choose a threshold."""
    base, device = find_base(task.base), resolve_device(device)
    settings = base.manifest.adaptation
    method = task.method or best_method(base.manifest.design)
    torch.set_num_threads(min(allowed_cores(), torch.get_num_threads()))
    network = load_base(base).to(device)
    torch.manual_seed(0)
    support = [
        part
        for example in task.examples
        for part in fit_to_windows(to_sentence(example), network.pieces)
    ]
    texts = unlabelled[: settings.unlabelled_sentences]
    learner = Learner(network, task.types, support, method, settings)
    penalty = settings.outside_penalty * missed_share(network, support) ** 2
    about = {
        "name": task.name,
        "base": base.manifest.name,
        "method": method,
        "types": task.types,
        "n_examples": len(task.examples),
        "n_unlabelled": len(texts),
    }

    def snapshot() -> Fitted:
        scorer, readout = freeze(learner)
        return Fitted(scorer, network.pieces, penalise_outside(readout, penalty), about)

    if support:
        _fine_tune(learner, progress)
    if texts:
        progress("Learning from the corpus", 0, 1)
        taggers = [snapshot().tagger()]
        if settings.partner:
            partner = replace(task, base=settings.partner, method=method)
            taggers.append(fit(partner, device=device).tagger())
        labelled = pseudo_label(taggers, texts)
        del taggers
        torch.manual_seed(0)
        self_train(learner, labelled, partial(progress, "Learning from the corpus"))
    fitted = snapshot()
    if not settings.choose_threshold:
        return fitted
    threshold = choose_threshold(fitted.tagger(), task.examples)
    return replace(fitted, readout=fitted.readout.at(threshold))
