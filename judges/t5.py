"""Flan-T5's encoder and first decoder step on onnxruntime, straight from the published safetensors.

A verdict is one token, so there is no generation loop and no key-value cache. The graph holds no
weights and is built in memory on each load. Architecture: Raffel et al. (2020), with the gated
feed-forward layer of Shazeer (2020).
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

Floats = NDArray[np.float32]
POSITION_TABLE = "encoder.block.0.layer.0.SelfAttention.relative_attention_bias.weight"


class T5:
    """Log-probabilities of the first token that the model would write."""

    def __init__(self, folder: Path) -> None:
        self._config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        with safe_open(folder / "model.safetensors", framework="numpy") as weights:
            self._position_table: Floats = weights.get_tensor(POSITION_TABLE)
            graph = _Graph(self._config, weights)
            model = graph.build()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        # Spinning threads would take the processor from the web server beside the judge.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in graph.arrays.values()]
        options.add_external_initializers(list(graph.arrays), values)
        self._session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )

    def first_token(self, inputs: Sequence[Sequence[int]]) -> Floats:
        """One row of log-probabilities over the vocabulary for each sequence of token ids."""
        length = max(map(len, inputs))
        ids = np.zeros((len(inputs), length), np.int64)
        padding = np.full((len(inputs), 1, length), -1e9, np.float32)
        for row, tokens in enumerate(inputs):
            ids[row, : len(tokens)] = tokens
            padding[row, 0, : len(tokens)] = 0
        bias = self._position_bias(length) + padding[:, None]
        logprobs: Floats = self._session.run(None, {"ids": ids, "padding": padding, "bias": bias})[0]
        return logprobs

    def _position_bias(self, length: int) -> Floats:
        """Heads by queries by keys. Near offsets have a bucket each; far ones share logarithmic ones."""
        per_side = self._config["relative_attention_num_buckets"] // 2
        exact = per_side // 2
        offset = np.arange(length)[None, :] - np.arange(length)[:, None]
        distance = np.abs(offset)
        reach = np.log2(self._config["relative_attention_max_distance"] / exact)
        far = exact + (np.log2(np.maximum(distance, exact) / exact) / reach * exact).astype(np.int64)
        bucket = np.where(distance < exact, distance, np.minimum(far, per_side - 1)) + per_side * (offset > 0)
        bias: Floats = self._position_table.T[:, bucket]
        return bias


class _Graph:
    """Writes the ONNX nodes. Methods take and return the names of tensors."""

    def __init__(self, config: dict[str, Any], weights: Any) -> None:
        self.config = config
        self.weights = weights
        self.heads: int = config["num_heads"]
        self.nodes: list[NodeProto] = []
        self.arrays: dict[str, Floats] = {}

    def build(self) -> ModelProto:
        embeddings = self.weights.get_tensor("shared.weight")
        encoded = self.encoder(self.op("Gather", self.weight(embeddings), "ids"))
        batch = self.op("Concat", self.op("Shape", "ids", end=1), self.ints(1), axis=0)
        start = self.weight(embeddings[self.config["decoder_start_token_id"]][None])
        decoded = self.decoder_step(self.op("Expand", start, batch), encoded)
        output = self.op("LogSoftmax", self.linear(decoded, "lm_head"), axis=-1)
        tensor = helper.make_tensor_value_info
        inputs = [
            tensor("ids", TensorProto.INT64, ["batch", "length"]),
            tensor("padding", TensorProto.FLOAT, ["batch", 1, "length"]),
            tensor("bias", TensorProto.FLOAT, ["batch", self.heads, "length", "length"]),
        ]
        outputs = [tensor(output, TensorProto.FLOAT, ["batch", self.config["vocab_size"]])]
        declared = [_external(name, array) for name, array in self.arrays.items()]
        graph = helper.make_graph(self.nodes, "t5", inputs, outputs, declared)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 23)], ir_version=11)

    def encoder(self, x: str) -> str:
        for block in range(self.config["num_layers"]):
            layer = f"encoder.block.{block}.layer"
            normed = self.norm(x, f"{layer}.0.layer_norm")
            q, k, v = (self.linear(normed, f"{layer}.0.SelfAttention.{part}") for part in "qkv")
            heads = {"q_num_heads": self.heads, "kv_num_heads": self.heads}
            mixed = self.op("Attention", q, k, v, "bias", scale=1.0, **heads)
            x = self.op("Add", x, self.linear(mixed, f"{layer}.0.SelfAttention.o"))
            x = self.feed_forward(x, f"{layer}.1")
        return self.norm(x, "encoder.final_layer_norm")

    def decoder_step(self, x: str, encoded: str) -> str:
        transposed = self.op("Transpose", encoded, perm=[0, 2, 1])
        for block in range(self.config["num_decoder_layers"]):
            layer = f"decoder.block.{block}.layer"
            # A lone token attends only to itself, so self-attention is just its value.
            value = self.linear(self.norm(x, f"{layer}.0.layer_norm"), f"{layer}.0.SelfAttention.v")
            x = self.op("Add", x, self.linear(value, f"{layer}.0.SelfAttention.o"))
            x = self.cross_attention(x, encoded, transposed, f"{layer}.1")
            x = self.feed_forward(x, f"{layer}.2")
        return self.norm(x, "decoder.final_layer_norm")

    def cross_attention(self, x: str, encoded: str, transposed: str, layer: str) -> str:
        """The key and value projections are applied to the one query, not to every input token."""
        name = f"{layer}.EncDecAttention"
        shape = (self.heads, self.config["d_kv"], self.config["d_model"])
        keys, values = (self.weights.get_tensor(f"{name}.{part}.weight").reshape(shape) for part in "kv")
        query = self.linear(self.norm(x, f"{layer}.layer_norm"), f"{name}.q")
        query = self.per_head(self.op("Reshape", query, self.ints(0, self.heads, -1)), keys)
        scores = self.op("Add", self.op("MatMul", query, transposed), "padding")
        mixed = self.op("MatMul", self.op("Softmax", scores, axis=-1), encoded)
        mixed = self.op("Reshape", self.per_head(mixed, values.transpose(0, 2, 1)), self.ints(0, -1))
        return self.op("Add", x, self.linear(mixed, f"{name}.o"))

    def per_head(self, x: str, matrices: Floats) -> str:
        by_head = self.op("MatMul", self.op("Transpose", x, perm=[1, 0, 2]), self.weight(matrices))
        return self.op("Transpose", by_head, perm=[1, 0, 2])

    def feed_forward(self, x: str, layer: str) -> str:
        normed = self.norm(x, f"{layer}.layer_norm")
        gate = self.op("Gelu", self.linear(normed, f"{layer}.DenseReluDense.wi_0"), approximate="tanh")
        hidden = self.op("Mul", gate, self.linear(normed, f"{layer}.DenseReluDense.wi_1"))
        return self.op("Add", x, self.linear(hidden, f"{layer}.DenseReluDense.wo"))

    def norm(self, x: str, name: str) -> str:
        scale = self.weight(self.weights.get_tensor(f"{name}.weight"))
        return self.op("RMSNormalization", x, scale, epsilon=self.config["layer_norm_epsilon"])

    def linear(self, x: str, name: str) -> str:
        return self.op("MatMul", x, self.weight(self.weights.get_tensor(f"{name}.weight").T))

    def weight(self, array: Floats) -> str:
        name = f"weight{len(self.arrays)}"
        self.arrays[name] = np.ascontiguousarray(array, dtype=np.float32)
        return name

    def ints(self, *values: int) -> str:
        return self.op("Constant", value=numpy_helper.from_array(np.array(values, np.int64)))

    def op(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"tensor{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output


def _external(name: str, array: Floats) -> TensorProto:
    """Declare a weight whose values reach the session apart from the graph."""
    tensor = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=array.shape)
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="memory")
    return tensor
