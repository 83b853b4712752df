"""Makes the ONNX files that the network benchmark times, and keeps them outside the checkout.

The ResNets, BERT and Whisper have their published weights. MobileNetV2 and SqueezeNet have random ones,
scaled so that every layer's output is of ordinary size. Run as a script, it makes the models that are named,
or all.
"""

import os
import subprocess
import sys
import warnings
from pathlib import Path

import torch
from torch import nn

FOLDER = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "ridgeline/models"
IMAGE = (1, 3, 224, 224)
TOKENS = 128


def image_model(module):
    return module, {"input": torch.randn(IMAGE)}, ["output"]


def pretrained(name):
    import timm

    return image_model(timm.create_model(f"hf_hub:timm/{name}", pretrained=True))


def mobilenet_v2():
    import timm

    module = timm.create_model("mobilenetv2_100")
    # One pass in training mode, with no momentum, leaves each batch norm with the statistics of its input.
    for norm in module.modules():
        if isinstance(norm, nn.BatchNorm2d):
            norm.momentum = 1.0
            nn.init.uniform_(norm.weight, 0.5, 1.5)
            nn.init.normal_(norm.bias, std=0.3)
    with torch.no_grad():
        module.train()(torch.randn(4, *IMAGE[1:]))
    return image_model(module)


def rectified(inputs, outputs, size, **options):
    convolution = nn.Conv2d(inputs, outputs, size, **options)
    nn.init.kaiming_normal_(convolution.weight, nonlinearity="relu")
    return nn.Sequential(convolution, nn.ReLU())


class Fire(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.squeeze = rectified(inputs, outputs // 8, 1)
        self.narrow = rectified(outputs // 8, outputs // 2, 1)
        self.wide = rectified(outputs // 8, outputs // 2, 3, padding=1)

    def forward(self, x):
        x = self.squeeze(x)
        return torch.cat([self.narrow(x), self.wide(x)], 1)


def squeezenet():
    """Version 1.1."""
    layers, channels = [rectified(3, 64, 3, stride=2)], 64
    for stage in ((128, 128), (256, 256), (384, 384, 512, 512)):
        layers.append(nn.MaxPool2d(3, 2, ceil_mode=True))
        for outputs in stage:
            layers.append(Fire(channels, outputs))
            channels = outputs
    layers += [rectified(channels, 1000, 1), nn.AdaptiveAvgPool2d(1), nn.Flatten()]
    return image_model(nn.Sequential(*layers))


class Encoder(nn.Module):
    """Gives a transformer's inputs an order, and its outputs as a tuple."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, input_ids, attention_mask, token_type_ids):
        result = self.model(input_ids=input_ids, attention_mask=attention_mask, token_type_ids=token_type_ids)
        return result.last_hidden_state, result.pooler_output


def bert():
    import transformers

    model = transformers.AutoModel.from_pretrained(
        "google-bert/bert-base-uncased", attn_implementation="eager"
    )
    ids = torch.randint(model.config.vocab_size, (1, TOKENS))
    # An exporter leaves out the mask if the example has nothing to hide.
    mask = (torch.arange(TOKENS) < TOKENS - 8).long().unsqueeze(0)
    inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": torch.zeros_like(ids)}
    return Encoder(model), inputs, ["last_hidden_state", "pooler_output"]


def whisper_encoder():
    import transformers

    model = transformers.WhisperModel.from_pretrained("openai/whisper-tiny", attn_implementation="eager")
    return model.encoder, {"features": torch.randn(1, 80, 3000)}, ["hidden"]


def large_dense():
    return nn.Sequential(nn.Linear(4096, 4096), nn.GELU()), {"x": torch.randn(2048, 4096)}, ["y"]


MAKERS = {
    "resnet18": lambda: pretrained("resnet18.a1_in1k"),
    "resnet50": lambda: pretrained("resnet50.a1_in1k"),
    "mobilenet_v2": mobilenet_v2,
    "squeezenet": squeezenet,
    "bert": bert,
    "whisper_encoder": whisper_encoder,
    "large_dense": large_dense,
}


def export(name, path):
    torch.manual_seed(0)
    module, inputs, outputs = MAKERS[name]()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=outputs,
            dynamo=True,
            verbose=False,
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".part")
    draft.write_bytes(program.model_proto.SerializeToString())
    draft.rename(path)


def model_file(name):
    """The path of one of MAKERS, which is exported on first use."""
    path = FOLDER / f"{name}.onnx"
    if path.exists():
        return path
    if sys.flags.isolated:
        export(name, path)
    else:
        # With this folder on the path, transformers takes kernels.py for a package that it can use.
        subprocess.run([sys.executable, "-I", "-B", __file__, name], check=True, stdout=subprocess.DEVNULL)
    return path


if __name__ == "__main__":
    for wanted in sys.argv[1:] or MAKERS:
        print(model_file(wanted))
