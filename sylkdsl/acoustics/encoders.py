"""One layer of a pretrained speech encoder, as a track. Needs the extra `encoder`.

The models are wav2vec 2.0, HuBERT and Whisper, as Hugging Face's transformers implements them.
"""

import hashlib
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from math import ceil, prod
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
lazy import torch
lazy import transformers
lazy from huggingface_hub import snapshot_download
lazy from safetensors import SafetensorError

from sylkdsl.acoustics.front_end import FRAME_RATE, RATE, FrontEnd
from sylkdsl.acoustics.spectra import Track
from sylkdsl.spec.processes import Encoder
from sylkdsl.support.errors import SylkError, needing
from sylkdsl.support.files import file_digest
from sylkdsl.support.wording import counted, in_prose

STRIDE = 2
"""Each of an encoder's 20 ms frames stands for this many frames of a track."""
_HOP = STRIDE * RATE // FRAME_RATE
"""The samples from one of an encoder's frames to the next."""
_WHISPER_STRIDE = 2
"""Whisper's convolutions take this many of its mel frames to one frame of output."""
_MODEL_TYPES = "wav2vec2", "hubert", "whisper"
_FILE_PATTERNS = "*config.json", "*.safetensors*"
"""The only files of a model that are downloaded and hashed."""
_UNUSED_WEIGHTS = "masked_spec_embed", "decoder.", "adapter."
"""The prefixes of the weights that encoding does not need, and a checkpoint may lack."""
_MODELS_KEPT = 8
"""How many loaded encoders stay in memory. A judgement, not measured."""
_LOADING = Lock()


class Checkpoint(NamedTuple):
    """The weights that an encoder's name stood for, when a model was trained."""

    revision: str | None
    """The commit on Hugging Face, or None for a folder."""
    sha256: str
    """A hash of its weights and its configuration."""


def find_checkpoint(name: str, trained_with: Checkpoint | None = None) -> Checkpoint:
    """Identify the weights in a folder, or those of a Hugging Face model, which are downloaded.

    With `trained_with`, that revision is taken. Raises SylkError if the model cannot be found, or
    if its files differ from those of `trained_with`.
    """
    if trained_with:
        revision = trained_with.revision
        is_local = revision is None
    else:
        revision = None
        is_local = Path(name).is_dir()
    if is_local and not Path(name).is_dir():
        raise SylkError(f"the model needs its encoder, and there is no folder `{name}` here")
    folder = Path(name) if is_local else _downloaded(name, revision)
    files = sorted({path.absolute() for pattern in _FILE_PATTERNS for path in folder.glob(pattern)})
    stamps = tuple((path, path.stat().st_size, path.stat().st_mtime_ns) for path in files)
    commit = None if is_local else folder.name
    checkpoint = Checkpoint(commit, _files_digest(stamps))
    if trained_with and checkpoint.sha256 != trained_with.sha256:
        raise SylkError(
            f"the files of the encoder `{name}` have changed since the model was trained. Put the "
            "old ones back, or train it again"
        )
    return checkpoint


@cache
def _files_digest(stamps: tuple[tuple[Path, int, int], ...]) -> str:
    """One hash of all the files. Each has its size and time, so that a change is not missed."""
    listing = "".join(f"{path.name} {file_digest(path)}\n" for path, *_ in stamps)
    return hashlib.sha256(listing.encode(errors="replace")).hexdigest()


@cache
def _downloaded(name: str, revision: str | None) -> Path:
    with _opening(name):
        return Path(snapshot_download(name, revision=revision, allow_patterns=[*_FILE_PATTERNS]))


def cache_key(encoder: Encoder, checkpoint: Checkpoint) -> Hashable:
    """A value that changes whenever `encode` could, for the same sound and front end."""
    with needing("encoder"):
        libraries = str(torch.__version__), transformers.__version__
    return encoder.layer, checkpoint.sha256, supports_bfloat16(), libraries


def encode(samples: Track, encoder: Encoder, checkpoint: Checkpoint, front_end: FrontEnd) -> Track:
    """The output of one layer for 16 kHz samples: frames of 20 ms × units, in half floats.

    A long sound is encoded in equal chunks, each with a margin of context on both sides. Raises
    SylkError if the model cannot be loaded, or gives values that are not finite.
    """
    with _LOADING:
        extractor, network = _load(encoder, checkpoint)
    count = max(1, ceil(len(samples) / _HOP))
    chunk_count = ceil(count / front_end.encoder_chunk)
    chunk_frames = ceil(count / chunk_count)
    chunks = []
    for first in range(0, count, chunk_frames):
        last = min(count, first + chunk_frames)
        start = max(0, first - front_end.encoder_margin)
        end = min(count, last + front_end.encoder_margin)
        # A frame is a little longer than a hop, so the last one needs some silence.
        padded = np.pad(samples[start * _HOP : end * _HOP], (0, 2 * _HOP))
        inputs = extractor(padded, sampling_rate=RATE, return_tensors="pt")
        with (
            _torch_threads.single(),
            torch.inference_mode(),
            torch.autocast("cpu", enabled=supports_bfloat16()),
        ):
            output = network(inputs[network.main_input_name])
            states = output.last_hidden_state[0].half().numpy()
        chunks.append(states[first - start : last - start])
    track = np.concatenate(chunks)
    if len(track) != count or not np.isfinite(track).all():
        raise SylkError(f"`{encoder.name}` does not give finite values for every 20 ms")
    return track


def supports_bfloat16() -> bool:
    """Whether the processor has bfloat16 products, which take half the time. Emulation is slow."""
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class _TorchThreads:
    """Keeps torch to one thread, since giving each core a clip wastes less than its threads do."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._holders = 0
        self._original_count = 1

    @contextmanager
    def single(self) -> Iterator[None]:
        """Use one thread inside the block, and then restore the count from before any such block.

        torch's setting is also the default of any new thread, so it is read only by the first.
        """
        with self._lock:
            if not self._holders:
                self._original_count = torch.get_num_threads()
            self._holders += 1
            torch.set_num_threads(1)
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                torch.set_num_threads(self._original_count)


_torch_threads = _TorchThreads()


@lru_cache(_MODELS_KEPT)
def _load(encoder: Encoder, checkpoint: Checkpoint) -> tuple[Any, Any]:
    """The feature extractor, and the network up to the encoder's layer.

    Only safetensors and transformers' built-in classes are loaded, so no code in a model runs.
    """
    name = encoder.name
    folder = _downloaded(name, checkpoint.revision) if checkpoint.revision else Path(name)
    with _opening(name):
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if config.model_type not in _MODEL_TYPES:
            kinds = in_prose(_MODEL_TYPES, last="or")
            raise SylkError(f"`{name}` is a {config.model_type} model, and not {kinds}")
        if encoder.layer > config.num_hidden_layers:
            raise SylkError(f"`{name}` has only {config.num_hidden_layers} layers")
        extractor = transformers.AutoFeatureExtractor.from_pretrained(
            folder, trust_remote_code=False
        )
        _require_supported_rates(name, config, extractor)
        model, loading_info = transformers.AutoModel.from_pretrained(
            folder,
            use_safetensors=True,
            trust_remote_code=False,
            dtype=torch.float32,
            output_loading_info=True,
        )
    # transformers gives random values to any weights that it does not find.
    missing = sorted(
        key for key in loading_info["missing_keys"] if not key.startswith(_UNUSED_WEIGHTS)
    )
    if missing:
        raise SylkError(
            f"`{name}` lacks {counted(len(missing), 'weight')} of a {config.model_type} model, "
            f"such as `{missing[0]}`. They may have been saved under other names"
        )
    return extractor, _truncated(model, config, encoder.layer)


def _truncated(model: Any, config: Any, layer: int) -> Any:
    """Cut a model off, in place, after a layer. Return the part of it that takes the input."""
    stack = model.encoder
    is_whisper = config.model_type == "whisper"
    if layer < len(stack.layers) and (is_whisper or config.do_stable_layer_norm):
        stack.layer_norm = torch.nn.Identity()  # it belongs to the last layer
    stack.layers = stack.layers[:layer]
    model.adapter = None
    return stack if is_whisper else model


def _require_supported_rates(name: str, config: Any, extractor: Any) -> None:
    if extractor.sampling_rate != RATE:
        raise SylkError(f"`{name}` hears {extractor.sampling_rate} Hz, and sylk gives {RATE}")
    if config.model_type == "whisper":
        hop = extractor.hop_length * _WHISPER_STRIDE
    else:
        hop = prod(config.conv_stride)
    if hop != _HOP:
        raise SylkError(f"`{name}` has a stride of {hop * 1000 / RATE:g} ms, and sylk needs 20")


@contextmanager
def _opening(name: str) -> Iterator[None]:
    """Turn a failure to open a model into a SylkError, and keep transformers quiet meanwhile.

    It would warn that the head for recognising words is unused, which is as intended.
    """
    with needing("encoder"):
        logging = transformers.utils.logging
        verbosity = logging.get_verbosity()
        shows_progress = logging.is_progress_bar_enabled()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            yield
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            reason = str(error).partition("\n")[0]
            raise SylkError(
                f"`{name}` is no folder or Hugging Face model that can be opened: {reason}"
            ) from error
        finally:
            logging.set_verbosity(verbosity)
            if shows_progress:
                logging.enable_progress_bar()
