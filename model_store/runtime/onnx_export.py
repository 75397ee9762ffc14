"""Write a BERT-like scorer as an int8 ONNX graph of ONNX Runtime's fused operators.

Building the graph outright takes a second, where tracing and then fusing takes a minute and
silently leaves attention unfused whenever transformers changes its code.
"""

from itertools import count
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from model_store.methods.scorer import Scorer
from model_store.runtime.smoothing import smoothing_factors
from model_store.text.pieces import PieceEncoder

_FUSED = "com.microsoft"
# Without VNNI, x86 sums pairs of 8-bit products in 16 bits, which 7-bit weights cannot overflow.
_WEIGHT_RANGE = 63


def is_exportable(scorer: Scorer) -> bool:
    """Other architectures run in PyTorch."""
    config, design = scorer.encoder.backbone.config, scorer.encoder.design
    return (
        config.model_type in ("bert", "roberta", "xlm-roberta")
        and config.hidden_act == "gelu"
        and scorer.type_encoder is None
        and (design.layers_averaged, design.similarity) == (1, "cosine")
    )


class _Graph:
    def __init__(self, smoothing: dict[nn.Module, Tensor]) -> None:
        self._smoothing = smoothing
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._names = (f"t{number}" for number in count())

    def constant(self, value: Tensor | list[int] | int) -> str:
        array = value.detach().cpu().numpy() if isinstance(value, Tensor) else np.array(value)
        self.constants.append(numpy_helper.from_array(array, next(self._names)))
        return str(self.constants[-1].name)

    def op(self, kind: str, *inputs: str | Tensor | list[int] | int, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        self.nodes.append(helper.make_node(kind, names, [next(self._names)], **attributes))
        return str(self.nodes[-1].output[0])

    def quantised(self, inputs: str, layers: list[nn.Linear]) -> tuple[str, Tensor, Tensor]:
        """The layers' shared input, their weights as (in, out) integers, and a scale per output."""
        weight = torch.cat([layer.weight for layer in layers])
        if (factors := self._smoothing.get(layers[0])) is not None:
            inputs, weight = self.op("Mul", inputs, 1 / factors), weight * factors
        scale = weight.abs().amax(1).clamp(min=1e-8) / _WEIGHT_RANGE
        return inputs, (weight / scale[:, None]).round().to(torch.int8).T.contiguous(), scale

    def linear(self, inputs: str, layer: nn.Linear) -> str:
        """The inputs get their scale at run time."""
        arguments = (*self.quantised(inputs, [layer]), "", layer.bias)
        return self.op("DynamicQuantizeMatMul", *arguments, domain=_FUSED)

    def attention(self, inputs: str, parts: list[nn.Linear], heads: int) -> str:
        """Self-attention from the query, key and value layers."""
        inputs, weight, weight_scale = self.quantised(inputs, parts)
        integers, scale, zero = (next(self._names) for _ in range(3))
        self.nodes.append(
            helper.make_node("DynamicQuantizeLinear", [inputs], [integers, scale, zero])
        )
        bias = torch.cat([part.bias for part in parts])
        arguments = (integers, weight, bias, scale, weight_scale, "", zero)
        return self.op("QAttention", *arguments, num_heads=heads, domain=_FUSED)

    def add_and_norm(self, inputs: str, skip: str, norm: nn.LayerNorm) -> str:
        # The fused SkipLayerNormalization is not vectorised, and takes ten times as long.
        total = self.op("Add", inputs, skip)
        return self.op("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)


def _embed(graph: _Graph, scorer: Scorer) -> str:
    backbone: Any = scorer.encoder.backbone
    tables = backbone.embeddings
    first = 0 if backbone.config.model_type == "bert" else backbone.config.pad_token_id + 1
    positions = tables.position_embeddings.weight[first:] + tables.token_type_embeddings.weight[0]
    words = graph.op("Gather", tables.word_embeddings.weight.half(), "ids")
    shapes = graph.op("Gather", scorer.encoder.shapes, "shapes")
    words = graph.op("Add", graph.op("Cast", words, to=TensorProto.FLOAT), shapes)
    placed = graph.op("Slice", positions[None], [0], graph.op("Shape", "ids"), [1])
    return graph.add_and_norm(graph.op("Unsqueeze", words, [0]), placed, tables.LayerNorm)


def _layer(graph: _Graph, hidden: str, layer: Any, *, heads: int, is_last: bool) -> str:
    attention, merge = layer.attention.self, layer.attention.output
    mixed = graph.attention(hidden, [attention.query, attention.key, attention.value], heads)
    if is_last:
        # From here on only each word's first piece matters.
        mixed, hidden = (graph.op("Gather", name, "firsts", axis=1) for name in (mixed, hidden))
    hidden = graph.add_and_norm(graph.linear(mixed, merge.dense), hidden, merge.LayerNorm)
    wide = graph.op("Gelu", graph.linear(hidden, layer.intermediate.dense), domain=_FUSED)
    narrow = graph.linear(wide, layer.output.dense)
    return graph.add_and_norm(narrow, hidden, layer.output.LayerNorm)


def _heads(graph: _Graph, hidden: str, scorer: Scorer) -> str:
    head = scorer.span_head
    groups = head.out_features // 2
    sums = torch.eye(3).repeat_interleave(torch.tensor([1, groups, groups]), dim=0)
    tags = graph.op("Softmax", graph.op("Gemm", hidden, head.weight, head.bias, transB=1))
    tags = graph.op("Log", graph.op("Add", graph.op("MatMul", tags, sums), torch.tensor(1e-30)))
    vectors = graph.op("Mul", graph.op("Sub", hidden, scorer.centre), scorer.spread)
    labels = graph.op("MatMul", graph.op("LpNormalization", vectors), scorer.labels.T.contiguous())
    return graph.op("Concat", tags, labels, axis=1)


@torch.no_grad()
def export_onnx(scorer: Scorer, pieces: PieceEncoder) -> bytes:
    """A graph from one window's `ids`, `shapes` and `firsts` to `Scorer.forward`'s result."""
    graph = _Graph(smoothing_factors(scorer, pieces))
    backbone: Any = scorer.encoder.backbone
    hidden = _embed(graph, scorer)
    heads, layers = backbone.config.num_attention_heads, backbone.encoder.layer
    for layer in layers:
        hidden = _layer(graph, hidden, layer, heads=heads, is_last=layer is layers[-1])
    scores = _heads(graph, graph.op("Squeeze", hidden, [0]), scorer)
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, [size])
        for name, size in (("ids", "pieces"), ("shapes", "pieces"), ("firsts", "words"))
    ]
    output = helper.make_tensor_value_info(scores, TensorProto.FLOAT, ["words", "scores"])
    model = helper.make_model(
        helper.make_graph(graph.nodes, "scorer", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
        ir_version=8,
    )
    return bytes(model.SerializeToString())
