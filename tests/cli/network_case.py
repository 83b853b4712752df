"""Writes a model, with its inputs and the answers to expect, as network_answers_test.py reads them."""

import json
import sys
from pathlib import Path

import numpy as np


def write_case(name, model, inputs, expected, *, levels=0, is_resized=False):
    """`levels` is how far a whole output may be off. `is_resized` passes the inputs' shapes with --shape."""
    folder = Path(sys.argv[1]) / name
    folder.mkdir()
    (folder / "model").write_bytes(model)
    np.savez(folder / "inputs.npz", **inputs)
    np.savez(folder / "expected.npz", **expected)
    (folder / "case.json").write_text(json.dumps({"levels": levels, "is_resized": is_resized}))
