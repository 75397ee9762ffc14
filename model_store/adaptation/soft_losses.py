"""Losses against a teacher's scores. All tensors are a `Scorer`'s: (words, 3 + labels)."""

from torch import Tensor

from model_store.store.manifest import Readout

_SOFTENING = 2.0


def _divergence(ours: Tensor, theirs: Tensor) -> Tensor:
    ours, theirs = ((logits / _SOFTENING).log_softmax(1) for logits in (ours, theirs))
    return (theirs.exp() * (theirs - ours)).sum(1) * _SOFTENING**2


def _weight_of_types(teacher: Tensor) -> Tensor:
    """In two stages, types matter mostly within mentions."""
    return 1.2 - teacher[:, 0].exp()


def decision_loss(student: Tensor, teacher: Tensor, readout: Readout) -> Tensor:
    """Match the softened probabilities that decoding reads, and nothing else."""
    types = _divergence(student[:, 3:] * readout.scale, teacher[:, 3:] * readout.scale)
    if not readout.two_stage:
        return types.mean()
    return (_divergence(student[:, :3], teacher[:, :3]) + _weight_of_types(teacher) * types).mean()


def distillation_loss(student: Tensor, teacher: Tensor, readout: Readout) -> Tensor:
    """Match the teacher's softened tags and types, and the similarities that its filter reads."""
    ours, theirs = student[:, 3:], teacher[:, 3:]
    weight = _weight_of_types(teacher) if readout.two_stage else 2
    types = _divergence(ours * readout.scale, theirs * readout.scale)
    distance = (ours - theirs).square().mean(1) * readout.scale
    return (_divergence(student[:, :3], teacher[:, :3]) + weight * (types + distance)).mean()
