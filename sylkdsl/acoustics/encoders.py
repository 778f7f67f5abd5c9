"""One layer of a pretrained speech encoder, as a track. Needs the extra `encoder`."""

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
"""Each of an encoder's frames stands for this many of ours."""
_HOP = STRIDE * RATE // FRAME_RATE
_WHISPER_STRIDE = 2
_KINDS = "wav2vec2", "hubert", "whisper"
_FILES = "*config.json", "*.safetensors*"
_UNUSED_WEIGHTS = "masked_spec_embed", "decoder.", "adapter."
_LOADING = Lock()


class Checkpoint(NamedTuple):
    """The weights that an encoder's name stood for, when a model was trained."""

    revision: str | None
    """The commit on Hugging Face, or None for a folder."""
    sha256: str
    """Of its weights and its settings."""


def find_checkpoint(name: str, trained_with: Checkpoint | None = None) -> Checkpoint:
    """What a name stands for now, downloaded if need be.

    With `trained_with`, that revision is taken, and SylkError says so if its content has changed.
    """
    is_local = trained_with.revision is None if trained_with else Path(name).is_dir()
    if is_local and not Path(name).is_dir():
        raise SylkError(f"the model needs its encoder, and there is no folder `{name}` here")
    revision = trained_with.revision if trained_with else None
    folder = Path(name) if is_local else _downloaded(name, revision)
    files = sorted({path.absolute() for pattern in _FILES for path in folder.glob(pattern)})
    stamps = tuple((path, path.stat().st_size, path.stat().st_mtime_ns) for path in files)
    found = Checkpoint(None if is_local else folder.name, _files_digest(stamps))
    if trained_with and found.sha256 != trained_with.sha256:
        raise SylkError(
            f"the files of the encoder `{name}` have changed since the model was trained. Put the "
            "old ones back, or train it again"
        )
    return found


@cache
def _files_digest(stamps: tuple[tuple[Path, int, int], ...]) -> str:
    listing = "".join(f"{path.name} {file_digest(path)}\n" for path, *_ in stamps)
    return hashlib.sha256(listing.encode(errors="replace")).hexdigest()


@cache
def _downloaded(name: str, revision: str | None) -> Path:
    with _opening(name):
        return Path(snapshot_download(name, revision=revision, allow_patterns=[*_FILES]))


def cache_key(encoder: Encoder, checkpoint: Checkpoint) -> Hashable:
    """All that decides what `encode` gives for some sound, but for the front end."""
    with needing("encoder"):
        libraries = str(torch.__version__), transformers.__version__
    return encoder.layer, checkpoint.sha256, supports_bfloat16(), libraries


def encode(samples: Track, encoder: Encoder, checkpoint: Checkpoint, front_end: FrontEnd) -> Track:
    """Frames × units, as half floats, which is how they are kept."""
    with _LOADING:
        extractor, network = _load(encoder, checkpoint)
    count = max(1, ceil(len(samples) / _HOP))
    size = ceil(count / ceil(count / front_end.encoder_chunk))
    pieces = []
    for first in range(0, count, size):
        start = max(0, first - front_end.encoder_margin)
        end = min(count, first + size + front_end.encoder_margin)
        # A frame is a little longer than a hop, so the last one needs some silence.
        sound = np.pad(samples[start * _HOP : end * _HOP], (0, 2 * _HOP))
        inputs = extractor(sound, sampling_rate=RATE, return_tensors="pt")
        with (
            _torch_threads.single(),
            torch.inference_mode(),
            torch.autocast("cpu", enabled=supports_bfloat16()),
        ):
            states = network(inputs[network.main_input_name]).last_hidden_state[0].half().numpy()
        pieces.append(states[first - start :][: min(size, count - first)])
    track = np.concatenate(pieces)
    if len(track) != count or not np.isfinite(track).all():
        raise SylkError(f"`{encoder.name}` does not give finite values for every 20 ms")
    return track


def supports_bfloat16() -> bool:
    """Products in bfloat16 take half the time where the processor has them, and elsewhere more."""
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class _TorchThreads:
    """Clips are spread over the cores, which wastes less than torch's own threads do."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._holders = 0
        self._usual = 1

    @contextmanager
    def single(self) -> Iterator[None]:
        """One thread for this caller. The setting is also the default of any new thread."""
        with self._lock:
            if not self._holders:
                self._usual = torch.get_num_threads()
            self._holders += 1
            torch.set_num_threads(1)
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                torch.set_num_threads(self._usual)


_torch_threads = _TorchThreads()


@lru_cache(8)
def _load(encoder: Encoder, checkpoint: Checkpoint) -> tuple[Any, Any]:
    """Only safetensors and the library's own classes are loaded, so no one else's code runs."""
    name = encoder.name
    folder = _downloaded(name, checkpoint.revision) if checkpoint.revision else Path(name)
    with _opening(name):
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if config.model_type not in _KINDS:
            kinds = in_prose(_KINDS, last="or")
            raise SylkError(f"`{name}` is a {config.model_type} model, and not {kinds}")
        if encoder.layer > config.num_hidden_layers:
            raise SylkError(f"`{name}` has only {config.num_hidden_layers} layers")
        extractor = transformers.AutoFeatureExtractor.from_pretrained(
            folder, trust_remote_code=False
        )
        _require_our_rates(name, config, extractor)
        whole, loaded = transformers.AutoModel.from_pretrained(
            folder,
            use_safetensors=True,
            trust_remote_code=False,
            dtype=torch.float32,
            output_loading_info=True,
        )
    # transformers makes up whatever it does not find.
    if missing := sorted(k for k in loaded["missing_keys"] if not k.startswith(_UNUSED_WEIGHTS)):
        raise SylkError(
            f"`{name}` lacks {counted(len(missing), 'weight')} of a {config.model_type} model, "
            f"such as `{missing[0]}`. They may have been saved under other names"
        )
    stack = whole.encoder
    is_whisper = config.model_type == "whisper"
    if encoder.layer < len(stack.layers) and (is_whisper or config.do_stable_layer_norm):
        stack.layer_norm = torch.nn.Identity()  # it belongs to the last layer
    stack.layers = stack.layers[: encoder.layer]
    whole.adapter = None
    return extractor, stack if is_whisper else whole


def _require_our_rates(name: str, config: Any, extractor: Any) -> None:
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
    """transformers would report the head for recognising words as unused, which it is."""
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
