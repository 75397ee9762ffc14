"""Evening out a layer's input channels before quantisation (SmoothQuant, Xiao et al. 2023).

A few channels are tens of times larger than the rest, above all in RoBERTa, and would take up
nearly all of the 8 bits. Which they are depends on the model and hardly on the text.
"""

import torch
from torch import Tensor, nn

from model_store.methods.encoder import Batch
from model_store.methods.scorer import Scorer
from model_store.text.pieces import PieceEncoder

_SAMPLE = (
    "In 1998 , Dr. Maria O'Neil left Siemens ( Munich ) to study aspirin , and never came back .",
    "where can i get a cheap pizza near the station ?",
    "Results : 42 % of the patients had no fever .",
)
# Of the largest channel to the median. Below it, the extra multiplication costs more than it gains.
_WORTHWHILE = 50


@torch.no_grad()
def smoothing_factors(scorer: Scorer, pieces: PieceEncoder) -> dict[nn.Module, Tensor]:
    """For each linear layer with outliers, what divides its inputs and multiplies its weights."""
    peaks: dict[nn.Module, Tensor] = {}

    def record(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        peak = inputs[0].abs().flatten(0, -2).amax(0)
        peaks[layer] = peak.maximum(peaks.get(layer, peak))

    layers = [layer for layer in scorer.encoder.modules() if isinstance(layer, nn.Linear)]
    hooks = [layer.register_forward_pre_hook(record) for layer in layers]
    for text in _SAMPLE:
        scorer(Batch.of(pieces.windows(text.split()), scorer.labels.device))
    for hook in hooks:
        hook.remove()
    ratios = {layer: peak / peak.median() for layer, peak in peaks.items()}
    return {layer: r.clamp(min=1).sqrt() for layer, r in ratios.items() if r.max() > _WORTHWHILE}
