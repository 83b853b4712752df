"""Writes small ONNX models, with ONNX Runtime's answers, into the folder that is given."""

import numpy as np
import onnxruntime
from network_case import write_case
from onnx import TensorProto, helper, numpy_helper

RANDOM = np.random.default_rng(0)


def normal(*shape, scale=1.0):
    return (RANDOM.standard_normal(shape) * scale).astype(np.float32)


def positive(*shape):
    return RANDOM.uniform(0.5, 1.5, shape).astype(np.float32)


class Net:
    """`net.Relu(x)` adds a node and gives its output's name. An input that is no name becomes a constant."""

    def __init__(self, opset):
        self.opset = opset
        self.nodes, self.weights, self.declared, self.inputs, self.outputs = [], [], [], {}, []

    def input(self, name, array, shape=None):
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        self.declared.append(helper.make_tensor_value_info(name, kind, shape or array.shape))
        self.inputs[name] = array
        return name

    def named(self, value):
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == float else array
        self.weights.append(numpy_helper.from_array(array, f"w{len(self.weights)}"))
        return self.weights[-1].name

    def __getattr__(self, op):
        def add(*inputs, outputs=1, **attributes):
            names = [f"{op}_{len(self.nodes)}_{number}" for number in range(outputs)]
            self.nodes.append(helper.make_node(op, [self.named(x) for x in inputs], names, **attributes))
            return names if outputs > 1 else names[0]

        return add

    def conv(self, x, inputs, outputs, size, group=1, **attributes):
        weights = normal(outputs, inputs // group, size, size, scale=(2 * group / inputs) ** 0.5 / size)
        if "auto_pad" not in attributes:
            attributes.setdefault("pads", [size // 2] * 4)
        return self.Conv(x, weights, normal(outputs, scale=0.2), group=group, **attributes)

    def norm(self, x, channels):
        statistics = normal(channels, scale=0.3), positive(channels)
        return self.BatchNormalization(x, positive(channels), normal(channels, scale=0.3), *statistics)

    def linear(self, x, inputs, outputs):
        return self.Add(
            normal(outputs, scale=0.2), self.MatMul(x, normal(inputs, outputs, scale=inputs**-0.5))
        )

    def write(self, name, *outputs, batches=None):
        """With `batches`, the file's batch of 1 is stretched over them."""
        results = [helper.make_empty_tensor_value_info(output) for output in outputs]
        graph = helper.make_graph(self.nodes, name, self.declared, results, self.weights)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=10)
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 3
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        batches = batches or [self.inputs]
        runs = [session.run(None, inputs) for inputs in batches]
        answers = runs[0] if len(runs) == 1 else [np.concatenate(parts) for parts in zip(*runs, strict=True)]
        inputs = {key: np.concatenate([batch[key] for batch in batches]) for key in self.inputs}
        is_open = any(size.dim_param for x in self.declared for size in x.type.tensor_type.shape.dim)
        expected = dict(zip(outputs, answers, strict=True))
        write_case(name, model.SerializeToString(), inputs, expected, is_resized=is_open or len(runs) > 1)


def classic_blocks():
    """AlexNet, ResNet, SqueezeNet, Inception, DenseNet and ShuffleNet, as opset 9 has them."""
    n = Net(9)
    x = n.Relu(n.conv(n.input("image", normal(1, 3, 23, 21)), 3, 8, 5, strides=[2, 2]))
    x = n.LRN(x, size=5, alpha=0.3, beta=0.6, bias=1.5)
    stem = n.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[0, 0, 1, 1])
    inner = n.Relu(n.norm(n.conv(stem, 8, 8, 3), 8))
    residual = n.Relu(n.Sum(n.norm(n.conv(inner, 8, 8, 3), 8), stem))
    squeezed = n.Relu(n.conv(residual, 8, 4, 1))
    pooled = n.AveragePool(residual, kernel_shape=[3, 3], pads=[1, 1, 1, 1])
    mixed = n.Concat(n.Relu(n.conv(squeezed, 4, 4, 1)), n.Relu(n.conv(squeezed, 4, 4, 3)), pooled, axis=1)
    dense = n.Concat(mixed, n.conv(n.Relu(n.norm(mixed, 16)), 16, 8, 3), axis=1)
    groups = n.Reshape(n.conv(dense, 24, 12, 1, group=3), [1, 3, 4, 6, 5])
    shuffled = n.Reshape(n.Transpose(groups, perm=[0, 2, 1, 3, 4]), [1, 12, 6, 5])
    x = n.Clip(n.conv(shuffled, 12, 12, 3, group=12, strides=[2, 2]), min=-1.0, max=2.0)
    x = n.Pad(n.Slice(x, starts=[1], ends=[-1], axes=[1]), pads=[0, 0, 1, 0, 0, 0, 0, 0])
    logits = n.Gemm(n.Dropout(n.Reshape(x, [1, -1])), normal(10, 120, scale=0.1), normal(10), transB=1)
    batches = [{"image": normal(1, 3, 23, 21)} for _ in range(2)]
    n.write("classic", stem, dense, n.Softmax(n.GlobalAveragePool(x)), n.LogSoftmax(logits), batches=batches)


def mobile_blocks():
    """MobileNet V1 to V3 and ShuffleNet V2, with an open batch."""
    n = Net(18)
    x = n.input("image", normal(3, 3, 12, 12, scale=3), ["batch", 3, 12, 12])
    stem = n.HardSwish(n.conv(x, 3, 8, 3, strides=[2, 2], auto_pad="SAME_UPPER"))
    x = n.Clip(n.conv(n.Clip(n.conv(stem, 8, 16, 1), 0.0, 6.0), 16, 16, 5, group=16), 0.0, 6.0)
    gate = n.conv(n.Relu(n.conv(n.ReduceMean(x, [-1, -2]), 16, 4, 1)), 4, 16, 1)
    block = n.Add(stem, n.conv(n.Mul(n.HardSigmoid(gate, alpha=1 / 6), x), 16, 8, 1))
    kept, changed = n.Split(block, axis=1, num_outputs=2, outputs=2)
    x = n.Concat(kept, n.conv(changed, 4, 8, 3, group=4, dilations=[2, 2], pads=[2, 2, 2, 2]), axis=1)
    rows = n.Concat(n.Unsqueeze(n.Gather(n.Shape(x), 0), [0]), [-1], axis=0)
    logits = n.Gemm(n.Reshape(n.GlobalMaxPool(x), rows), normal(12, 5), normal(1, 5), alpha=0.5, beta=2.0)
    n.write("mobile", block, n.norm(logits, 5), n.ReduceMean(x, [2, 3], keepdims=0))


def windows():
    n = Net(19)
    x, line = n.input("x", normal(2, 4, 8, 7)), n.input("line", normal(2, 4, 11))
    hanging = {"kernel_shape": [3, 2], "strides": [2, 2], "pads": [1, 1, 1, 1], "ceil_mode": 1}
    n.write(
        "windows",
        n.MaxPool(x, **hanging),
        n.AveragePool(x, **hanging),
        n.AveragePool(x, count_include_pad=1, **hanging),
        n.MaxPool(x, kernel_shape=[2, 2], auto_pad="SAME_LOWER"),
        n.conv(x, 4, 3, 2, auto_pad="SAME_LOWER"),
        n.Conv(x, normal(6, 2, 1, 3), group=2, strides=[3, 1], pads=[2, 0, 0, 1]),
        n.MaxPool(n.Conv(line, normal(5, 4, 3), normal(5), strides=[2], pads=[2, 1]), kernel_shape=[2]),
        n.GlobalAveragePool(line),
    )


def encoder():
    """A BERT layer, with its norms and GELU both written out and as operators."""
    n = Net(20)
    tokens = ["batch", "tokens"]
    ids = n.input("input_ids", RANDOM.integers(-5, 30, (2, 6)), tokens)
    mask = n.input("attention_mask", np.array([[1] * 6, [1, 1, 1, 1, 0, 0]]), tokens)
    places = n.Range(0, n.Squeeze(n.Shape(ids, start=1)), 1)
    x = n.Add(n.Gather(normal(30, 16), ids), n.Gather(normal(9, 16), places))
    x = n.LayerNormalization(x, positive(16), normal(16), epsilon=1e-12)

    def heads(order):
        return n.Transpose(n.Reshape(n.linear(x, 16, 16), [0, 0, 2, 8]), perm=order)

    shown = n.Expand(n.Unsqueeze(n.Cast(mask, to=TensorProto.BOOL), [1, 2]), [1, 1, 6, 1])
    scores = n.Div(n.MatMul(heads([0, 2, 1, 3]), heads([0, 2, 3, 1])), 8**0.5)
    shares = n.Softmax(n.Add(scores, n.Where(shown, 0.0, -np.inf)))
    mixed = n.MatMul(n.Where(n.IsNaN(shares), 0.0, shares), heads([0, 2, 1, 3]))
    x = n.Add(n.linear(n.Reshape(n.Transpose(mixed, perm=[0, 2, 1, 3]), n.Shape(x)), 16, 16), x)
    centred = n.Sub(x, n.ReduceMean(x, [-1]))
    spread = n.Sqrt(n.Add(n.ReduceMean(n.Pow(centred, 2.0), [-1]), 1e-5))
    x = n.Add(n.Mul(n.Div(centred, spread), positive(16)), normal(16))
    wide = n.linear(x, 16, 24)
    wide = n.Mul(n.Mul(wide, n.Add(n.Erf(n.Div(wide, 2**0.5)), 1.0)), 0.5)
    x = n.Add(n.Gelu(n.linear(wide, 24, 16)), x)
    n.write("encoder", x, n.Tanh(n.Gemm(n.Gather(x, 0, axis=1), normal(16, 16, scale=0.2), transB=1)))


def attention():
    n = Net(23)
    q, k, v = (n.input(name, normal(2, 2, 5, 4)) for name in "qkv")
    shown = n.input("shown", np.broadcast_to(np.arange(5) != 3, (2, 1, 5, 5)).copy())
    flat = [n.Reshape(x, [2, 5, 8]) for x in (q, k, v)]
    n.write(
        "attention",
        n.Attention(q, k, v, shown, scale=0.7),
        n.Attention(*flat, normal(5, 5), q_num_heads=2, kv_num_heads=2, is_causal=1),
    )


def elementwise():
    n = Net(20)
    x, y, z = (
        n.input("x", normal(3, 5)),
        n.input("y", positive(5)),
        n.input("z", RANDOM.integers(0, 3, (3, 5))),
    )
    results = []
    # Once as the model runs, and once as it is read.
    for a, b, c in ((x, y, z), (n.inputs[x], n.inputs[y], n.inputs[z])):
        parts = [getattr(n, op)(a) for op in ("Abs", "Cos", "Elu", "Erf", "Exp", "Gelu", "HardSigmoid")]
        parts += [getattr(n, op)(a) for op in ("HardSwish", "LeakyRelu", "Neg", "Relu", "Sigmoid", "Sin")]
        parts += [n.Softplus(a), n.Tanh(a), n.Gelu(a, approximate="tanh"), n.Pow(a, 3.0), n.Clip(a, "", 0.3)]
        parts += [getattr(n, op)(a, b) for op in ("Div", "Max", "Min", "Mul", "PRelu", "Sub")]
        parts += [n.Mean(a, n.Log(b), n.Reciprocal(b)), n.Sum(a, n.Pow(b, 1.3), n.Pow(b, -0.5), n.Sqrt(b))]
        above, one = n.Greater(a, 0.25), n.Equal(c, 1)
        truths = [n.And(above, one), n.Or(above, n.Not(one)), n.Xor(above, one), n.Less(c, 1)]
        truths += [n.LessOrEqual(c, 1), n.GreaterOrEqual(c, 1)]
        parts += [n.CastLike(truth, x) for truth in truths] + [n.Where(one, a, b)]
        results.append(n.Concat(*parts, axis=0))
    whole = n.Add(n.Div([-7, 7, 9, -9, 0], 2), n.Mod([-7, 7, 9, -9, 0], 4))
    whole = n.Add(whole, n.Cast(n.Add(n.Floor(normal(5)), n.Ceil(normal(5))), to=TensorProto.INT64))
    folded = n.Add(results[1], n.ReduceSum(x, [0]))
    n.write("elementwise", results[0], folded, n.Mul(z, whole), n.Equal(z, n.Size([1, 2])))


def movement():
    n = Net(18)
    x = n.input("x", normal(2, 3, 4, 5))
    results = []
    for a in (x, n.inputs[x]):
        parts = [
            n.Slice(a, [-1, 1], [-9, 99], [3, 2], [-2, 2]),
            n.Pad(a, [1, -1, 0, 2], "", [1, 3]),
            n.Tile(n.Transpose(a), [1, 2, 1, 2]),
            n.Gather(a, [[3, -4], [1, 1]], axis=2),
            n.GatherElements(a, RANDOM.integers(-3, 3, (2, 2, 4, 3)), axis=1),
            n.GatherND(a, [[1, 2], [0, -1], [1, 0]]),
            n.Split(a, [1, 4], axis=-1, outputs=2)[1],
            n.ReduceMax(a, [0, 2]),
            n.ReduceMin(a, [1], keepdims=0),
            n.ReduceL2(a, [3]),
            n.ReduceMean(a),
        ]
        results.append(n.Concat(*(n.Flatten(part, axis=0) for part in parts), axis=1))
    filler = n.ConstantOfShape(n.ReduceProd([1, 1]), value=numpy_helper.from_array(np.float32([2])))
    n.write(
        "movement", results[0], n.Mul(n.Add(results[1], n.ReduceMax(x, keepdims=0)), filler), n.Identity(x)
    )


def products():
    n = Net(17)
    x, y = n.input("x", normal(2, 1, 3, 4)), n.input("y", normal(3, 4))
    levels = 0.05, np.uint8(100)
    rounded = n.DequantizeLinear(n.QuantizeLinear(y, *levels), *levels)
    scales = positive(5) / 50, np.zeros(5, np.int8)
    weights = n.DequantizeLinear(n.QuantizeLinear(normal(4, 5), *scales), *scales)
    n.write(
        "products",
        n.MatMul(x, normal(3, 4, 2)),
        n.MatMul(x, normal(4)),
        n.MatMul(normal(3), x),
        n.Gemm(y, y, normal(4, 1), transA=1),
        n.MatMul(rounded, weights),
        n.LayerNormalization(x, positive(3, 4), axis=2),
        n.Softmax(x, axis=0),
    )


def unusual_operands():
    """Layers of constants alone, and weights that are computed as the model runs."""
    n = Net(17)
    x, w = n.input("x", normal(1, 2, 4, 4)), n.input("w", normal(3, 2, 3, 3))
    fixed = n.MaxPool(n.Relu(n.conv(normal(1, 3, 5, 5), 3, 2, 3)), kernel_shape=[2, 2])
    n.write(
        "unusual_operands",
        n.Add(x, n.LayerNormalization(fixed, positive(4))),
        n.MatMul(x, n.Softmax(n.MatMul(normal(4, 2), normal(2, 3)), axis=0)),
        n.Conv(x, w, n.ReduceSum(w, [1, 2, 3], keepdims=0)),
        n.Concat(x, normal(1, 1, 4, 4), x, axis=1),
        n.Add(x, x),
        n.Relu(n.ReduceMax(x, keepdims=0)),
        n.Shape(x),
    )


if __name__ == "__main__":
    families = classic_blocks, mobile_blocks, encoder
    for case in (*families, windows, attention, elementwise, movement, products, unusual_operands):
        case()
