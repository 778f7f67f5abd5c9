"""Every setting that decides what is measured of a sound.

A model stores the settings that it was trained with, and always measures by those. So `CURRENT` may
be changed freely: it applies only to what is trained afterwards. A setting that is added needs the
value that older files had, in `version_1.py` and in a migration of later versions.

The bounds on each setting are checked when a file is loaded.
"""

from typing import Annotated, Literal

from attrs import frozen
from msgspec import Meta

from sylkdsl.support.errors import SylkError

RATE = 16_000
"""Samples a second, to which all sound is resampled."""
FRAME_RATE = 100
"""Frames a second. A *track* has a row for each frame."""

Share = Annotated[float, Meta(ge=0, le=1)]
Positive = Annotated[float, Meta(ge=1e-30, le=100)]
Hertz = Annotated[float, Meta(ge=30, le=8_000)]
Frames = Annotated[int, Meta(ge=1, le=1_000)]


@frozen(kw_only=True)
class SpectrumSettings:
    """For short-time spectra, and the mel spectra and cepstra made from them."""

    window: Annotated[int, Meta(ge=16, le=4_096)]
    """Samples, under a Hamming window."""
    fft_size: Annotated[int, Meta(ge=16, le=4_096)]
    emphasis: Share
    mel_bands: Annotated[int, Meta(ge=4, le=256)]
    lowest: Hertz
    highest: Hertz
    floor: Positive
    """Added to a power before its logarithm is taken."""
    loud_percentile: Annotated[float, Meta(ge=0, le=100)]
    """The level of a clip's *loud frames*, against which the others are set."""
    speech_range: Positive
    """Natural log units. Frames this far below the loud ones still count as speech."""
    kept_range: Positive
    """Natural log units. Whatever is further below the loud frames is floored."""
    usual_spread: Annotated[float, Meta(ge=0.01, le=100)]
    """Log energies are divided by this, so that they vary by about 1."""
    prior_frames: Frames
    """A clip's mean spectrum is drawn towards a flat one, as if by this many frames."""

    def __attrs_post_init__(self) -> None:
        if self.window > self.fft_size or self.lowest >= self.highest:
            raise ValueError("the settings of the spectrum do not fit together")


@frozen(kw_only=True)
class FormantSettings:
    """For linear prediction."""

    resampler: Literal["fft", "soxr"]
    """Praat cuts the spectrum off sharply, as `fft` does. soxr's slope lowers every formant."""
    order: Annotated[int, Meta(ge=4, le=40)]
    window_seconds: Annotated[float, Meta(ge=0.01, le=0.2)]
    edge: Hertz
    """Pre-emphasis starts here, and no formant is this close to 0 or to the ceiling."""
    ceiling: Annotated[float, Meta(ge=3_000, le=8_000)]
    """Hertz, where the spec gives none."""


@frozen(kw_only=True)
class PitchSettings:
    """Those of Praat's `To Pitch (ac)`, whose manual explains each."""

    periods: Annotated[float, Meta(ge=2, le=10)]
    candidates: Annotated[int, Meta(ge=1, le=20)]
    silence_threshold: Annotated[float, Meta(ge=1e-6, le=1)]
    voicing_threshold: Share
    octave_cost: Share
    jump_cost: Share
    switch_cost: Share
    floor: Annotated[float, Meta(ge=30, le=100)]
    """Hertz, where the spec gives none."""
    ceiling: Annotated[float, Meta(ge=500, le=2_000)]


@frozen(kw_only=True)
class FirstPassSettings:
    """What the first pass hears, and how nuclei and spans are found in what it says."""

    context: Annotated[tuple[Annotated[int, Meta(ge=-100, le=100)], ...], Meta(min_length=1)]
    """The frames that it hears, counted from the one that it scores."""
    smoothing: Annotated[float, Meta(ge=0.1, le=10)]
    """Frames: the standard deviation of the Gaussian that smooths the chance of a nucleus."""
    least_peak: Share
    least_dip: Share
    """Two peaks are two nuclei if the chance falls this far between them."""
    pause_chance: Share
    shortest_pause: Frames
    furthest_neighbour: Frames
    """A nucleus further off is across a pause, and counts as this far."""


@frozen(kw_only=True)
class FrontEnd:
    rate: int
    frame_rate: int
    clip_seconds: Annotated[int, Meta(ge=1, le=600)]
    """A recording is measured and normalised in equal clips of at most this length."""
    clip_margin: Annotated[int, Meta(ge=0, le=60)]
    """Seconds that are read on each side of a clip."""
    curve_points: Annotated[int, Meta(ge=8, le=100)]
    """A trajectory is sampled this often before its cosine transform."""
    encoder_chunk: Annotated[int, Meta(ge=50, le=1_200)]
    """An encoder's frames at once. Attention costs their square, and Whisper hears 1,500."""
    encoder_margin: Annotated[int, Meta(ge=0, le=140)]
    spectrum: SpectrumSettings
    formants: FormantSettings
    pitch: PitchSettings
    first_pass: FirstPassSettings

    def require_supported(self, name: str) -> None:
        """The two rates are fixed throughout the package. `name` is the file that asks for them."""
        if (self.rate, self.frame_rate) != (RATE, FRAME_RATE):
            raise SylkError(
                f"{name} was measured at {self.rate} Hz and {self.frame_rate} frames a second, and "
                f"this sylk measures at {RATE} and {FRAME_RATE}. Train it again"
            )


# The formant and pitch settings are Praat's defaults. The others are the usual ones for 16 kHz
# speech, or were chosen by errors on LibriSpeech.
CURRENT = FrontEnd(
    rate=RATE,
    frame_rate=FRAME_RATE,
    clip_seconds=60,
    clip_margin=2,
    curve_points=8,
    encoder_chunk=900,
    encoder_margin=50,
    spectrum=SpectrumSettings(
        window=400,
        fft_size=512,
        emphasis=0.97,
        mel_bands=32,
        lowest=60.0,
        highest=7_600.0,
        floor=1e-9,
        loud_percentile=95.0,
        speech_range=6.0,
        kept_range=10.0,
        usual_spread=2.5,
        prior_frames=50,
    ),
    formants=FormantSettings(
        resampler="fft", order=10, window_seconds=0.05, edge=50.0, ceiling=5_500.0
    ),
    pitch=PitchSettings(
        periods=3.0,
        candidates=5,
        silence_threshold=0.03,
        voicing_threshold=0.45,
        octave_cost=0.01,
        jump_cost=0.35,
        switch_cost=0.14,
        floor=75.0,
        ceiling=600.0,
    ),
    first_pass=FirstPassSettings(
        context=(-11, -8, -6, -4, -2, -1, 0, 1, 2, 4, 6, 8, 11),
        smoothing=1.0,
        least_peak=0.15,
        least_dip=0.07,
        pause_chance=0.6,
        shortest_pause=5,
        furthest_neighbour=60,
    ),
)
