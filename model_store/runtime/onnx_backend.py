"""The CPU runtime: int8 ONNX, without importing PyTorch."""

from collections.abc import Sequence
from types import ModuleType

import numpy as np
import onnxruntime

from model_store.runtime.chain import Array
from model_store.text.pieces import Window


class OnnxBackend:
    """One window a call, on the calling thread.

    Dynamic int8 takes its scale from the whole input, so in a batch a sentence's tags would depend
    on its neighbours. A CPU gains next to nothing from batches anyway.
    """

    xp: ModuleType = np
    chunk_chars = 8_000

    def __init__(self, graph: bytes, *, threads: int) -> None:
        self.threads = threads
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # The graph is fused already, and the optimiser would bring back SkipLayerNormalization.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def score(self, windows: Sequence[Window], batch_sizes: list[int]) -> Array:
        inputs = [
            {
                "ids": np.array(window.ids, np.int64),
                "shapes": np.array(window.shapes, np.int64),
                "firsts": np.array(window.firsts, np.int64),
            }
            for window in windows
        ]
        batch_sizes.append(len(windows))
        return np.concatenate([self._session.run(None, feed)[0] for feed in inputs])
