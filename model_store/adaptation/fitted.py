"""A model that has been adapted, on its way into the store."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from model_store.methods.scorer import Scorer
from model_store.runtime.backend import ONNX_FILE
from model_store.runtime.onnx_export import export_onnx, is_exportable
from model_store.runtime.sentence_tagger import SentenceTagger
from model_store.runtime.tagger import make_backend
from model_store.store.bases import TOKENIZER, WEIGHTS
from model_store.store.manifest import Manifest, Readout, StoredModel
from model_store.store.packing import pack
from model_store.store.store import ModelStore, put_model
from model_store.text.pieces import PieceEncoder


@dataclass(frozen=True)
class Fitted:
    """`about` holds the manifest's descriptive fields."""

    scorer: Scorer
    pieces: PieceEncoder
    readout: Readout
    about: dict[str, Any]

    def tagger(self, *, min_score: float | None = None) -> SentenceTagger:
        """Tag as the stored model would, on the device that the scorer is on."""
        graph = (
            (lambda: export_onnx(self.scorer, self.pieces)) if is_exportable(self.scorer) else None
        )
        backend = make_backend(graph, self.scorer.copy, device=self.scorer.labels.device.type)
        return SentenceTagger(backend, self.pieces, self.readout.at(min_score))


def save(store: ModelStore, ref: str, fitted: Fitted) -> StoredModel:
    """Store all that tagging needs, so that workers download nothing."""
    scorer = fitted.scorer.cpu()
    files = {
        TOKENIZER: fitted.pieces.tokenizer_json.encode(),
        WEIGHTS: pack(dict(scorer.named_parameters()), "float16"),
    }
    if is_exportable(scorer):
        files[ONNX_FILE] = export_onnx(scorer, fitted.pieces)
    manifest = Manifest(
        ref=ref,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        scorer=scorer.describe(),
        readout=fitted.readout,
        checksums={},
        **fitted.about,
    )
    return put_model(store, manifest, files)
