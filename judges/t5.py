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
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, helper, numpy_helper

Floats = NDArray[np.float32]
POSITION_TABLE = "encoder.block.0.layer.0.SelfAttention.relative_attention_bias.weight"
# Processors without VNNI add pairs of products in 16 bits, which weights of a full 8 could overflow.
LARGEST_INT8_WEIGHT = 63


class T5:
    """Log-probabilities of the first token that the model would write."""

    def __init__(self, folder: Path, *, int8: bool = False) -> None:
        self._config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        self._weights = _mapped(folder / "model.safetensors")
        graph = _Graph(self._config, self._weights, int8=int8)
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
        lengths = np.array([len(tokens) for tokens in inputs], np.int64)
        real = np.arange(lengths.max()) < lengths[:, None]
        feeds = {
            "tokens": self._weights["shared.weight"][np.concatenate(inputs)],
            "lengths": lengths,
            "biases": [self._position_bias(len(tokens)) for tokens in inputs],
            "places": real.cumsum(dtype=np.int64).reshape(real.shape) - 1,
            "padding": np.where(real, 0, -1e9).astype(np.float32)[:, None],
        }
        logprobs: Floats = self._session.run(None, feeds)[0]
        return logprobs

    def _position_bias(self, length: int) -> Floats:
        """Heads by queries by keys. Near offsets have a bucket each; far ones share logarithmic ones."""
        per_side = self._config["relative_attention_num_buckets"] // 2
        exact = per_side // 2
        offset = np.arange(1 - length, length)
        distance = np.abs(offset)
        reach = np.log2(self._config["relative_attention_max_distance"] / exact)
        far = exact + (np.log2(np.maximum(distance, exact) / exact) / reach * exact).astype(np.int64)
        bucket = np.where(distance < exact, distance, np.minimum(far, per_side - 1)) + per_side * (offset > 0)
        by_offset = np.ascontiguousarray(self._weights[POSITION_TABLE][bucket].T)
        return np.ascontiguousarray(sliding_window_view(by_offset, length, axis=1)[None, :, ::-1])


def _mapped(path: Path) -> dict[str, Floats]:
    """A safetensors file of 32-bit floats, in place. The library would copy every tensor, which takes seconds."""
    content = np.memmap(path, np.uint8, mode="r").view(np.ndarray)
    start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    header, data = json.loads(content[8:start].tobytes()), content[start:]
    header.pop("__metadata__", None)
    return {name: data[slice(*one["data_offsets"])].view("<f4").reshape(one["shape"]) for name, one in header.items()}


class _Graph:
    """Writes the ONNX nodes. Methods take and return the names of tensors.

    The encoder has one row for each token, with the inputs end to end, so that it spends nothing on padding.
    """

    def __init__(self, config: dict[str, Any], weights: dict[str, Floats], *, int8: bool) -> None:
        self.config, self.weights, self.int8 = config, weights, int8
        self.heads: int = config["num_heads"]
        self.nodes: list[NodeProto] = []
        self.arrays: dict[str, NDArray[Any]] = {}

    def build(self) -> ModelProto:
        encoded = self.op("Gather", self.encoder("tokens"), "places")
        batch = self.op("Concat", self.op("Shape", "lengths"), self.ints(1), axis=0)
        start = self.weight(self.weights["shared.weight"][self.config["decoder_start_token_id"]][None])
        decoded = self.decoder_step(self.op("Expand", start, batch), encoded)
        output = self.op("LogSoftmax", self.linear(decoded, "lm_head"), axis=-1)
        tensor = helper.make_tensor_value_info
        inputs = [
            tensor("tokens", TensorProto.FLOAT, ["tokens", self.config["d_model"]]),
            tensor("lengths", TensorProto.INT64, ["batch"]),
            helper.make_tensor_sequence_value_info("biases", TensorProto.FLOAT, None),
            tensor("places", TensorProto.INT64, ["batch", "length"]),  # of each input's rows
            tensor("padding", TensorProto.FLOAT, ["batch", 1, "length"]),
        ]
        outputs = [tensor(output, TensorProto.FLOAT, ["batch", self.config["vocab_size"]])]
        declared = [_external(name, array) for name, array in self.arrays.items()]
        graph = helper.make_graph(self.nodes, "t5", inputs, outputs, declared)
        versions = [helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=11)

    def encoder(self, x: str) -> str:
        for block in range(self.config["num_layers"]):
            layer = f"encoder.block.{block}.layer"
            normed = self.norm(x, f"{layer}.0.layer_norm")
            parts = self.linears(normed, *(f"{layer}.0.SelfAttention.{part}" for part in "qkv"))
            apart = (
                self.op("SplitToSequence", self.op("Unsqueeze", one, self.ints(0)), "lengths", axis=1) for one in parts
            )
            mixed = self.op("SequenceMap", *apart, "biases", body=self.attention())
            mixed = self.op("Squeeze", self.op("ConcatFromSequence", mixed, axis=1), self.ints(0))
            x = self.op("Add", x, *self.linears(mixed, f"{layer}.0.SelfAttention.o"))
            x = self.feed_forward(x, f"{layer}.1")
        return self.norm(x, "encoder.final_layer_norm")

    def attention(self) -> GraphProto:
        """Within one input."""
        *given, mixed = names = ["q", "k", "v", "bias", "mixed"]
        node = helper.make_node("Attention", given, [mixed], scale=1.0, q_num_heads=self.heads, kv_num_heads=self.heads)
        *inputs, output = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names)
        return helper.make_graph([node], "attention", inputs, [output])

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
        keys, values = (self.weights[f"{name}.{part}.weight"].reshape(shape) for part in "kv")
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
        name = f"{layer}.DenseReluDense"
        gate, value = self.linears(self.norm(x, f"{layer}.layer_norm"), f"{name}.wi_0", f"{name}.wi_1")
        hidden = self.op("Mul", self.op("Gelu", gate, approximate="tanh"), value)
        return self.op("Add", x, self.linear(hidden, f"{name}.wo"))  # its inputs span too wide a range for 8 bits

    def norm(self, x: str, name: str) -> str:
        scale = self.weight(self.weights[f"{name}.weight"])
        return self.op("RMSNormalization", x, scale, epsilon=self.config["layer_norm_epsilon"])

    def linear(self, x: str, name: str) -> str:
        return self.op("Gemm", x, self.weight(self.weights[f"{name}.weight"]), transB=1)

    def linears(self, x: str, *names: str) -> list[str]:
        """Those that the int8 mode rounds. Each token has its own scale, so no input affects another in its batch."""
        if not (self.int8 and names[0].startswith("encoder")):
            return [self.linear(x, name) for name in names]
        largest = self.op("ReduceMax", self.op("Abs", x), self.ints(1))
        step, zero = self.op("Div", largest, self.constant(np.float32(127))), self.constant(np.uint8(128))
        rounded = self.op("QuantizeLinear", self.op("Div", x, step), self.constant(np.float32(1)), zero)
        products = []
        for name in names:
            matrix = self.weights[f"{name}.weight"].copy()
            steps = np.abs(matrix).max(axis=1) / LARGEST_INT8_WEIGHT
            whole = np.rint(matrix / steps[:, None]).astype(np.int8).T
            given = (rounded, self.weight(whole), step, self.weight(steps), zero)
            products.append(self.op("MatMulIntegerToFloat", *given, domain="com.microsoft"))
        return products

    def weight(self, array: NDArray[Any]) -> str:
        name = f"weight{len(self.arrays)}"
        self.arrays[name] = np.ascontiguousarray(array)
        return name

    def ints(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def constant(self, value: Any) -> str:
        return self.op("Constant", value=numpy_helper.from_array(np.asarray(value)))

    def op(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"tensor{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output


def _external(name: str, array: NDArray[Any]) -> TensorProto:
    """Declare a weight whose values reach the session apart from the graph."""
    tensor = TensorProto(name=name, data_type=helper.np_dtype_to_tensor_dtype(array.dtype), dims=array.shape)
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="memory")
    return tensor
