"""Download any model, export it to int8 ONNX with torch and check it. Run as a child process by `store.prepare`."""

import logging
import os
import sys
import warnings
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from tokenizers import Tokenizer

from inference import attention, int8, weights
from inference.errors import SetupError
from inference.hub import download
from inference.originals import Original
from inference.runtime import Floats, open_tokenizer
from inference.samples import LEAST_COSINE, MOST_LOGIT_ERROR, SAMPLES, SMOOTHING, check, feeds_for, smoothing_scales
from inference.store import Manifest, Role, stop_with_parent

__all__ = ["LEAST_COSINE", "MOST_LOGIT_ERROR", "SAMPLES", "SMOOTHING"]
BERT_LIKE = ("bert", "electra", "roberta", "xlm-roberta")


def samples(original: Original, tokenizer: Tokenizer) -> list[dict[str, np.ndarray]]:
    return feeds_for(original.role, tokenizer, original.inputs, original.limit)


def smooth(original: Original, feeds: list[dict[str, np.ndarray]]) -> None:
    """Move the range of outlying input channels into the weights (SmoothQuant), leaving the function as it is."""
    layers = [layer for layer in original.modules() if isinstance(layer, torch.nn.Linear)]
    peaks: dict[Any, Any] = {}

    def observe(layer: Any, inputs: Any) -> None:
        peak = inputs[0].abs().reshape(-1, layer.in_features).amax(0)
        peaks[layer] = torch.maximum(peaks.get(layer, peak), peak)

    hooks = [layer.register_forward_pre_hook(observe) for layer in layers]
    for feed in feeds:
        original.run(feed)
    for hook in hooks:
        hook.remove()
    for layer, peak in peaks.items():
        scale = torch.from_numpy(smoothing_scales(peak.numpy()))
        layer.weight.data = layer.weight.data * scale
        layer.register_forward_pre_hook(lambda _, inputs, inverse=1 / scale: (inputs[0] * inverse,))


def drop_needless_work(original: Original) -> None:
    """Leave out what cannot change the result: the mask of an unpadded sequence, and outputs that nothing reads."""
    for encoder in original.modules():
        if getattr(getattr(encoder, "config", None), "model_type", "") not in BERT_LIKE:
            continue
        if not hasattr(encoder, "embeddings"):
            continue
        encoder.register_forward_pre_hook(
            lambda _, arguments, options: (arguments, options | {"attention_mask": None}), with_kwargs=True
        )
        attention.fuse(encoder)
        if original.role == "classifier":
            # The classifier reads only the first token, so the others can be dropped after the last attention layer.
            last = encoder.encoder.layer[-1].attention.output
            last.register_forward_pre_hook(lambda _, inputs: tuple(states[:, :1] for states in inputs))


def export(original: Original, feeds: list[dict[str, np.ndarray]], target: Path) -> None:
    if int8.quantise(original):
        # Opset 20 has the GELU as one operator, and folding would turn the weights back into float32.
        _trace(original, feeds[0], target, opset_version=20, do_constant_folding=False)
        return
    exact = target.with_name("exact.onnx")
    try:
        _trace(original, feeds[0], exact, opset_version=17)
        # Seven-bit weights cannot overflow the multiply-add of CPUs without VNNI.
        quantize_dynamic(exact, target, weight_type=QuantType.QInt8, per_channel=True, reduce_range=True)
    finally:
        exact.unlink(missing_ok=True)


def _trace(original: Original, feed: dict[str, np.ndarray], target: Path, **options: Any) -> None:
    torch.onnx.export(
        original,
        tuple(torch.from_numpy(feed[name]) for name in original.inputs),
        target,
        input_names=original.inputs,
        output_names=["output"],
        dynamic_axes={name: {1: "tokens"} for name in original.inputs},
        dynamo=False,
        **options,
    )


def agreement(
    original: Original, feeds: list[dict[str, np.ndarray]], target: Path, expected: list[Floats] | None = None
) -> str:
    """Say how closely the export follows the original, or what it gave before any change; raise if not closely."""
    return check(original.role, target, feeds, expected or [original.run(feed) for feed in feeds])


def convert(role: Role, name: str, folder: Path) -> None:
    source = download(name)
    weights.record(Path(source), folder)
    if warning := weights.changed(name, folder):
        print(f"  Warning: {warning}", file=sys.stderr)
    try:
        original = Original(role, source)
        original.tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        raise SetupError(
            f"{name} cannot be used as the {role}: {reason} Name another model in the settings."
        ) from error
    feeds = samples(original, open_tokenizer(folder))
    target = folder / "model.onnx"
    expected = [original.run(feed) for feed in feeds]
    try:
        drop_needless_work(original)
        smooth(original, feeds)
        export(original, feeds, target)
        note = agreement(original, feeds, target, expected)
        print(f"  converted to int8 ({note}): {name}", file=sys.stderr)
    except Exception as error:
        target.unlink(missing_ok=True)
        note = str(error).strip().partition("\n")[0]
        print(f"  will run unconverted, which is slower: {note} ({name})", file=sys.stderr)
    Manifest(
        limit=original.limit,
        inputs=original.inputs,
        width=len(expected[0]),
        labels=original.labels,
        prompts=original.prompts,
        onnx=target.exists(),
        note=note,
        source=source,
    ).save(folder)


if __name__ == "__main__":
    stop_with_parent()
    os.umask(0o022)
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    try:
        convert(cast(Role, sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
    except SetupError as failure:
        print(failure)
        sys.exit(1)
