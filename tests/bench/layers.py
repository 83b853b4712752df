"""A group for each kind of layer in today's models, against the fastest runtime, on one thread and all."""

from operators import table

NORM_SHAPES = [(197, 768), (8192, 768), (512, 4096)]
WEIGHT_SHAPES = ["n=4096 k=4096", "n=14336 k=4096"]
FORMATS = {"q4_0": "wtype=q4_0 const=W", "q8_0": "wtype=q8_0 const=W", "i4": "wtype=i4 const=W,Scales,Zeros"}
# MobileNetV2's distinct blocks: expanded channels, input side, the depthwise stride, and output channels.
MOBILENET_V2 = [
    (32, 112, 1, 16),
    (96, 112, 2, 24),
    (144, 56, 1, 24),
    (144, 56, 2, 32),
    (192, 28, 1, 32),
    (192, 28, 2, 64),
    (384, 14, 1, 64),
    (576, 14, 1, 96),
    (576, 14, 2, 160),
    (960, 7, 1, 160),
]
# ResNet-18's distinct layers: input channels, input side, output channels, window and stride.
RESNET_18 = [(3, 224, 64, 7, 2), (64, 56, 64, 3, 1)] + [
    layer
    for c, side in ((64, 56), (128, 28), (256, 14))
    for layer in ((c, side, 2 * c, 3, 2), (c, side, 2 * c, 1, 2), (2 * c, side // 2, 2 * c, 3, 1))
]
FUNCTIONS = [
    "abs",
    "cos",
    "erf",
    "exp",
    "expm1",
    "floor",
    "gelu",
    "log",
    "log1p",
    "relu",
    "round",
    "sigmoid",
    "sin",
    "sqrt",
    "tanh",
]


def tables(run, title, tasks, mean_target, floor):
    for threads in run.thread_counts:
        table(run, title, tasks, mean_target, floor, threads, listed_in="layers")


def attention(run):
    shapes = [
        "h=12 s=197 d=64",
        "h=6 s=1500 d=64",
        "h=8 s=2048 d=64",
        "h=8 s=2048 d=64 causal=1",
        "h=32 kv_heads=8 s=512 d=128 causal=1",
        "h=32 kv_heads=8 s=1 t=4096 d=128",
    ]
    tables(run, "Attention", [f"attention {shape}" for shape in shapes], 1.5, 1.1)


def norms(run):
    tasks = [
        task
        for m, n in NORM_SHAPES
        for task in (
            f"layernorm m={m} n={n}",
            f"rmsnorm m={m} n={n} residual=1",
            f"softmax m={m} n={n}",
            f"rotary h={n // 64} s={m} d=64",
        )
    ]
    tables(run, "Norms, softmax and rotary embedding", tasks, 1.5, 1.05)


def low_bit_tasks(formats, rows, more=""):
    return [
        f"dense m={m} {shape} {FORMATS[name]}{more}"
        for name in formats
        for shape in WEIGHT_SHAPES
        for m in rows
    ]


def low_bit(run):
    tables(run, "Low-bit weights", low_bit_tasks(FORMATS, (1, 4)), 2.5, 1.5)


def low_bit_fast(run):
    fast = " --accuracy=fast"
    tables(run, "4-bit weights, fast", low_bit_tasks(("q4_0", "i4"), (16, 128, 512), fast), 2, 1.5)
    tasks = low_bit_tasks(("q4_0", "i4"), (1,), fast) + low_bit_tasks(("q8_0",), (1, 16, 128, 512), fast)
    tables(run, "4-bit weights at m=1, and q8_0, fast", tasks, 1.3, 1.05)


def separable(c, side, stride, oc):
    """Its formula has no spaces, so that it stays one word."""
    stages = [
        f"D[c,y,x]+=X[c,{stride}*y+r-1,{stride}*x+s-1]*K[c,r,s]",
        "A[c,y,x]=min(relu(D[c,y,x]),6)",
        "Y[o,y,x]+=A[c,y,x]*W[o,c]",
    ]
    extents = f"c={c} y={side // stride} x={side // stride} r=3 s=3 o={oc}"
    return f"--expr {';'.join(stages)} X={c}x{side}x{side} {extents} const=K,W"


def blocks(run):
    tasks = [separable(*block) for block in MOBILENET_V2]
    tasks += [f"gated_mlp m={m} n=1536 k=576 const=Gate,Up,Down" for m in (1, 64)]
    tables(run, "Depthwise then pointwise conv, and gated MLP", tasks, 1.4, 1.05)


def gradients(run):
    tasks = [
        f"conv2d n=8 ic={ic} h={side} w={side} oc={oc} kh={taps} kw={taps} "
        f"stride={stride} pad={taps // 2} grad={of}"
        for ic, side, oc, taps, stride in RESNET_18
        for of in ("input", "weight")
    ]
    tables(run, "Conv2d gradients of ResNet-18", tasks, 1.3, 1.0)


def functions(run):
    for dtype in ("f32", "f64"):
        tables(
            run,
            f"Functions in {dtype}",
            [f"map n=1048576 fn={name} dtype={dtype}" for name in FUNCTIONS],
            1.3,
            1.0,
        )
