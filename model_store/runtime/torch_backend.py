"""The PyTorch runtime: half precision on a GPU, float32 on a CPU."""

import threading
from collections.abc import Sequence
from types import ModuleType

import torch
from torch import Tensor

from model_store.methods.encoder import Batch
from model_store.methods.scorer import Scorer
from model_store.text.pieces import Window, length_batches


class TorchBackend:
    """Batches sorted by length under a budget of pieces. Scores stay on the device."""

    xp: ModuleType = torch

    def __init__(self, scorer: Scorer, device: str, *, half: bool | None = None) -> None:
        on_gpu = device == "cuda"
        self._device = torch.device(device)
        self._scorer = scorer.eval().to(self._device)
        if on_gpu if half is None else half:
            for encoder in filter(None, (scorer.encoder, scorer.type_encoder)):
                encoder.half()
        # While one thread has the GPU, the other tokenises. On a CPU, torch has its own threads.
        self.threads = 2 if on_gpu else 1
        self.chunk_chars = 250_000 if on_gpu else 30_000
        self.budget = 32_768 if on_gpu else 1_024
        self._lock = threading.Lock()

    def _run(self, windows: Sequence[Window], batch_sizes: list[int]) -> list[Tensor]:
        """Each window's scores. A batch too big for memory is halved, as are later ones."""
        try:
            with self._lock, torch.inference_mode():
                scores = self._scorer(Batch.of(windows, self._device))
        except torch.OutOfMemoryError:
            if len(windows) == 1:
                raise
        else:
            batch_sizes.append(len(windows))
            return list(scores.split([len(window.firsts) for window in windows]))
        # Out here the traceback, and with it the failed batch's memory, has been released.
        half = len(windows) // 2
        self.budget = min(self.budget, half * len(windows[-1].ids))
        return self._run(windows[:half], batch_sizes) + self._run(windows[half:], batch_sizes)

    def score(self, windows: Sequence[Window], batch_sizes: list[int]) -> Tensor:
        scores: dict[int, Tensor] = {}
        for rows in length_batches([len(window.ids) for window in windows], self.budget):
            scores.update(
                zip(rows, self._run([windows[r] for r in rows], batch_sizes), strict=True)
            )
        return torch.cat([scores[row] for row in range(len(windows))])
