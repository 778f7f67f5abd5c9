"""Deciding whether the channels of a recording may be mixed, or one must be chosen."""

from pathlib import Path

import numpy as np

from sylkdsl.acoustics import audio
from sylkdsl.corpus.options import CHANNEL
from sylkdsl.support.errors import SylkError
from sylkdsl.support.messages import advice

_SILENT_POWER_RATIO = 1e-3
"""A channel 30 dB or more below the loudest counts as silent. A judgement, not measured."""
_MIN_CORRELATION = 0.7
"""Two microphones on two speakers stay below this while the crosstalk is 8 dB down or more."""


def require_usable_channel(path: Path, header: audio.Header, channel: int | None) -> None:
    """Raise SylkError if `channel`, from 1, is missing, or if it is None and mixing would do harm.

    Channels may be mixed if each is silent or correlates with the loudest. An inverted channel
    would cancel the speech, and a second speaker or a laryngograph would mask it.
    """
    if channel is not None and not 1 <= channel <= header.channels:
        raise SylkError(f"{path} has no channel {channel}: it has {header.channels}")
    if channel is not None or header.channels == 1:
        return
    scatter = audio.channel_scatter(path, header)
    powers = scatter.diagonal()
    loudest = powers.argmax()
    audible = powers > _SILENT_POWER_RATIO * powers[loudest]
    correlations = scatter[loudest, audible] / np.sqrt(powers[loudest] * powers[audible])
    if (correlations < _MIN_CORRELATION).any():
        cause = "one is inverted" if correlations.min() < -_MIN_CORRELATION else "they differ"
        raise SylkError(
            advice(
                t"the channels of {path} cannot be mixed, since {cause}. "
                t"Choose one with {CHANNEL}, where 1 is the left"
            )
        )
