"""One layer of a pretrained speech encoder, as a track. Needs the extra `encoder`."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import cache
from math import ceil
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from sylkdsl.acoustics.spectra import FRAME_RATE, RATE, Track
from sylkdsl.errors import SylkError, needing
from sylkdsl.model.processes import Encoder
from sylkdsl.spelling import listed

STRIDE = 2
"""Each of an encoder's frames stands for this many of ours."""
_HOP = STRIDE * RATE // FRAME_RATE
_CHUNK, _MARGIN = 900, 50
"""Frames. Attention costs the square of what is heard at once, and Whisper hears 1,500 at most."""
_KINDS = "wav2vec2", "hubert", "whisper"
_LOADING = Lock()


def encode(samples: Track, encoder: Encoder) -> Track:
    """Frames × units, as half floats, which is how they are kept."""
    with _LOADING:
        extractor, network = _load(encoder)
    import torch

    torch.set_num_threads(1)  # clips are spread over the cores, which wastes less
    count = max(1, ceil(len(samples) / _HOP))
    size, pieces = ceil(count / ceil(count / _CHUNK)), []
    for first in range(0, count, size):
        start, end = max(0, first - _MARGIN), min(count, first + size + _MARGIN)
        # A frame is a little longer than a hop, so the last one needs some silence.
        sound = np.pad(samples[start * _HOP : end * _HOP], (0, 2 * _HOP))
        inputs = extractor(sound, sampling_rate=RATE, return_tensors="pt")
        with torch.inference_mode(), torch.autocast("cpu", enabled=has_quick_halves()):
            states = network(inputs[network.main_input_name]).last_hidden_state[0].half().numpy()
        pieces.append(states[first - start :][: min(size, count - first)])
    return np.concatenate(pieces)


def has_quick_halves() -> bool:
    """Products in bfloat16 take half the time where the processor has them, and elsewhere more."""
    import torch

    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@cache
def fingerprint(encoder: Encoder) -> Hashable:
    """Changes when the weights do."""
    files = sorted(_folder(encoder.name).resolve().glob("*.safetensors"))
    return encoder.layer, *((each, each.stat().st_size, each.stat().st_mtime) for each in files)


@cache
def _folder(name: str) -> Path:
    if Path(name).is_dir():
        return Path(name)
    with _opening(name):
        from huggingface_hub import snapshot_download

        return Path(snapshot_download(name, allow_patterns=["*config.json", "*.safetensors*"]))


@cache
def _load(encoder: Encoder) -> tuple[Any, Any]:
    """Only safetensors and the library's own classes are loaded, so no one else's code runs."""
    folder = _folder(encoder.name)
    with _opening(encoder.name):
        import torch
        from transformers import AutoConfig, AutoFeatureExtractor, AutoModel

        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if config.model_type not in _KINDS:
            kinds = listed(_KINDS, last="or")
            raise SylkError(f"`{encoder.name}` is a {config.model_type} model, and not {kinds}")
        if encoder.layer > config.num_hidden_layers:
            raise SylkError(f"`{encoder.name}` has only {config.num_hidden_layers} layers")
        extractor = AutoFeatureExtractor.from_pretrained(folder, trust_remote_code=False)
        whole = AutoModel.from_pretrained(
            folder, use_safetensors=True, trust_remote_code=False, dtype=torch.float32
        )
    stack, is_whisper = whole.encoder, config.model_type == "whisper"
    if encoder.layer < len(stack.layers) and (is_whisper or config.do_stable_layer_norm):
        stack.layer_norm = torch.nn.Identity()  # it belongs to the last layer
    stack.layers = stack.layers[: encoder.layer]
    whole.adapter = None
    return extractor, stack if is_whisper else whole


@contextmanager
def _opening(name: str) -> Iterator[None]:
    with needing("encoder"):
        from transformers.utils import logging

        # It would report the head for recognising words as unused, which it is.
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            yield
        except (OSError, ValueError) as error:
            reason = str(error).partition("\n")[0]
            raise SylkError(
                f"`{name}` is no folder or Hugging Face model that can be opened: {reason}"
            ) from error
