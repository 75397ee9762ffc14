"""Loading a stored model, and tagging sentences with it."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from cachetools import LRUCache

from model_store.errors import ConfigError
from model_store.runtime.backend import ONNX_FILE, Backend
from model_store.runtime.device import allowed_cores, resolve_device
from model_store.runtime.entity import Entity
from model_store.runtime.sentence_tagger import Entities, SentenceTagger
from model_store.store.bases import TOKENIZER, WEIGHTS
from model_store.store.manifest import StoredModel
from model_store.text.pieces import PieceEncoder

if TYPE_CHECKING:
    from model_store.methods.scorer import Scorer

RUNTIMES = ("auto", "torch")
_CACHE_CHARS = 4_000_000


def make_backend(
    graph: Callable[[], bytes] | None,
    scorer: Callable[[], "Scorer"],
    *,
    device: str,
    threads: int | None = None,
) -> Backend:
    """ONNX Runtime on a CPU where there is a graph, and otherwise PyTorch."""
    device, threads = resolve_device(device), threads or allowed_cores()
    if device == "cpu" and graph:
        from model_store.runtime.onnx_backend import OnnxBackend

        return OnnxBackend(graph(), threads=threads)
    import torch

    from model_store.runtime.torch_backend import TorchBackend

    torch.set_num_threads(min(threads, torch.get_num_threads()))
    return TorchBackend(scorer(), device)


def load_scorer(model: StoredModel) -> "Scorer":
    from model_store.methods.scorer import Scorer
    from model_store.store.packing import unpack

    scorer = Scorer.empty(model.manifest.scorer)
    scorer.load_state_dict(unpack(model.read(WEIGHTS)))
    return scorer.eval()


def load_tagger(
    model: StoredModel,
    *,
    device: str,
    min_score: float | None = None,
    runtime: str = "auto",
    threads: int | None = None,
) -> SentenceTagger:
    if runtime not in RUNTIMES:
        raise ConfigError(f'unknown runtime "{runtime}". Choose from: {", ".join(RUNTIMES)}.')
    has_graph = runtime == "auto" and ONNX_FILE in model.manifest.checksums
    graph = partial(model.read, ONNX_FILE) if has_graph else None
    backend = make_backend(graph, partial(load_scorer, model), device=device, threads=threads)
    pieces = PieceEncoder(model.read(TOKENIZER).decode())
    return SentenceTagger(backend, pieces, model.manifest.readout.at(min_score))


class Tagger:
    """A loaded model. Threads may share it.

    `min_score` overrides the model's own threshold. `runtime="torch"` runs float32 PyTorch on a
    CPU instead of int8 ONNX. `threads` is by default all the cores that the process may use.
    """

    def __init__(
        self,
        model: StoredModel,
        *,
        device: str = "auto",
        min_score: float | None = None,
        runtime: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.model = model
        self._tagger = load_tagger(
            model, device=device, min_score=min_score, runtime=runtime, threads=threads
        )
        # Each entry holds its text's length, which the cache cannot take from the key.
        self._cache: LRUCache[str, tuple[int, Entities]] = LRUCache(_CACHE_CHARS, lambda v: v[0])
        self._lock = threading.Lock()

    def check(self) -> None:
        """Raise if the runtime cannot tag a plain sentence."""
        self._tagger.tag(["All is well."])

    def tag(
        self, sentences: Sequence[str], *, batch_sizes: list[int] | None = None
    ) -> list[tuple[Entity, ...]]:
        """The entities of each sentence, in order. One seen lately is not run again.

        The number of sentences in each batch that runs is appended to `batch_sizes`.
        """
        with self._lock:
            found = {text: self._cache[text][1] for text in sentences if text in self._cache}
        new = [text for text in sentences if text not in found]
        tagged = dict(zip(new, self._tagger.tag(new, batch_sizes), strict=True))
        with self._lock:
            for text, entities in tagged.items():
                if len(text) < _CACHE_CHARS // 100:
                    self._cache[text] = (len(text) + 100, entities)
        found |= tagged
        return [found[text] for text in sentences]
