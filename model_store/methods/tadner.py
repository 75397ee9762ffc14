"""TadNER (Li et al., "Type-Aware Decomposed Framework for Few-Shot NER"): losses and prototypes."""

import math

import torch
from torch import Tensor, nn

from model_store.methods.network import TEMPERATURE, Targets

# An unmarked word may be a mention of a group that its source leaves out. Slightly preferring O
# keeps such groups from firing on text where nothing ever supported them.
_UNMARKED_ODDS = 0.8


def tag_log_probabilities(tag_logits: Tensor) -> Tensor:
    """Sum over the groups: (..., 1 + 2 * groups) to (..., 3) for O, B and I."""
    groups = tag_logits.shape[-1] // 2
    outside, begin, inside = tag_logits.log_softmax(-1).split([1, groups, groups], dim=-1)
    return torch.cat([outside, begin.logsumexp(-1, True), inside.logsumexp(-1, True)], dim=-1)


def span_losses(tag_logits: Tensor, targets: Targets, marked: Tensor, *, bio: bool) -> Tensor:
    """Span detection's cross-entropy for each word (Eq. 3), extended to partial labels.

    `marked` (groups,) says which groups of types the sentences' source labels. The loss is that
    of all tags that the labelling allows, so an unmarked mention is not learned as a miss.
    """
    never = torch.full(marked.shape, -math.inf, device=marked.device)
    in_marked = never.masked_fill(marked, 0)
    unmarked = never.masked_fill(~marked, math.log(_UNMARKED_ODDS))
    allowed = torch.stack(
        [
            torch.cat([never.new_zeros(1), unmarked, unmarked]),
            torch.cat([never[:1], in_marked, never]),
            torch.cat([never[:1], never, in_marked]),
        ]
    )
    tags = torch.where(targets.types == Targets.OUTSIDE, 0, 2 - (targets.begins & bio).long())
    return -(tag_logits.log_softmax(-1) + allowed[tags]).logsumexp(-1)


def unmarked_mentions(tag_logits: Tensor, marked: Tensor) -> Tensor:
    """The words that the span head takes for mentions of a group that is not marked."""
    in_groups = tag_logits.detach().softmax(-1)[..., 1:]
    return in_groups[..., ~marked.repeat(2)].sum(-1) > 0.5


def contrastive_loss(words: Tensor, names: Tensor, types: Tensor) -> Tensor:
    """The type-aware contrastive loss (Eq. 4-8), as a mean over entity words.

    `words` and `names` are (n_words, width), row for row. As in the authors' code, Eq. 8 divides
    each column by its L2 norm rather than its sum.
    """
    similarity = torch.cat([words, names], dim=1) @ torch.cat([names, words], dim=1).T
    log_shares = (nn.functional.normalize(similarity, dim=0) / TEMPERATURE).log_softmax(1)
    same = types[:, None] == types[None, :]
    return (same.sum(1).log() - log_shares.masked_fill(~same, -math.inf).logsumexp(1)).mean()


def label_loss(words: Tensor, names: Tensor, types: Tensor, *, scale: float) -> Tensor:
    """Adaptation's loss (Eq. 9, with the -log that the paper omits). `names` is (types, width)."""
    return nn.functional.cross_entropy(words @ names.T * scale, types)


def filter_threshold(words: Tensor, names: Tensor) -> Tensor:
    """The lowest similarity of a support word to its own type name (Eq. 11).

    Both arguments are (n_words, width), row for row.
    """
    return (words * names).sum(-1).min()


def prototypes(words: Tensor, names: Tensor, types: Tensor, *, share: float = 0.5) -> Tensor:
    """One vector per type (Eq. 12-13); a type without examples has its name alone.

    The paper concatenates name and support mean and scores a span concatenated with itself
    (Eq. 14-15). Half of that score, which its filter uses, is the dot product with their mean.
    `share` generalises that mean to a weighted one.
    """
    counts = torch.bincount(types, minlength=len(names))[:, None]
    means = torch.zeros_like(names).index_add(0, types, words) / counts.clamp(min=1)
    return torch.where(counts > 0, names.lerp(means, share), names)
