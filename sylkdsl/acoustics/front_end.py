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

# Bounded types, which msgspec checks.
Share = Annotated[float, Meta(ge=0, le=1)]
Positive = Annotated[float, Meta(ge=1e-30, le=100)]
Hertz = Annotated[float, Meta(ge=30, le=8_000)]
Frames = Annotated[int, Meta(ge=1, le=1_000)]


@frozen(kw_only=True)
class SpectrumSettings:
    """The settings of short-time spectra, and of the mel spectra and cepstra made from them."""

    window: Annotated[int, Meta(ge=16, le=4_096)]
    """Samples, under a Hamming window."""
    fft_size: Annotated[int, Meta(ge=16, le=4_096)]
    """Samples. The window is padded with zeros to this length."""
    emphasis: Share
    """For the mel spectrum, this share of the sample before is taken from each sample."""
    mel_bands: Annotated[int, Meta(ge=4, le=256)]
    lowest: Hertz
    highest: Hertz
    """The mel filters span from `lowest` to `highest`."""
    floor: Positive
    """Added to a power before its logarithm is taken."""
    loud_percentile: Annotated[float, Meta(ge=0, le=100)]
    """This percentile of a clip's frame levels is the level of its *loud frames*."""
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
    """The settings of formant tracking, after those of Praat's `To Formant (burg)`."""

    resampler: Literal["fft", "soxr"]
    """Praat cuts the spectrum off sharply, as `fft` does. soxr's roll-off lowers formants."""
    order: Annotated[int, Meta(ge=4, le=40)]
    """The number of prediction coefficients: two for each formant below the ceiling."""
    window_seconds: Annotated[float, Meta(ge=0.01, le=0.2)]
    """The whole Gaussian window, which is twice what Praat calls the window length."""
    edge: Hertz
    """Pre-emphasis starts here, and no formant is this close to 0 or to the ceiling."""
    ceiling: Annotated[float, Meta(ge=3_000, le=8_000)]
    """Hertz, where the spec gives none."""


@frozen(kw_only=True)
class PitchSettings:
    """The settings of pitch tracking, after those of Praat's `To Pitch (ac)`."""

    periods: Annotated[float, Meta(ge=2, le=10)]
    """The length of the window, in periods of the floor."""
    candidates: Annotated[int, Meta(ge=1, le=20)]
    """The voiced candidates that are kept for each frame."""
    silence_threshold: Annotated[float, Meta(ge=1e-6, le=1)]
    """A frame whose peak is below this share of the sound's is probably silent."""
    voicing_threshold: Share
    """The autocorrelation above which a frame is probably voiced."""
    octave_cost: Share
    """Taken from a candidate's strength for each octave that it is below the ceiling."""
    jump_cost: Share
    """The cost of each octave of change from one frame to the next."""
    switch_cost: Share
    """The cost of a change between voiced and unvoiced."""
    floor: Annotated[float, Meta(ge=30, le=100)]
    """Hertz, where the spec gives none."""
    ceiling: Annotated[float, Meta(ge=500, le=2_000)]
    """Hertz, where the spec gives none."""


@frozen(kw_only=True)
class FirstPassSettings:
    """The input of the first pass, and how nuclei and spans are found in its frame posteriors."""

    context: Annotated[tuple[Annotated[int, Meta(ge=-100, le=100)], ...], Meta(min_length=1)]
    """The offsets of the frames that are spliced together to score one frame."""
    smoothing: Annotated[float, Meta(ge=0.1, le=10)]
    """Frames: the standard deviation of the Gaussian that smooths the posterior of a nucleus."""
    least_peak: Share
    """A lower peak of that posterior is no nucleus."""
    least_dip: Share
    """Two peaks are two nuclei if the posterior falls this far between them."""
    pause_chance: Share
    """The posterior of a pause above which a frame counts as one."""
    shortest_pause: Frames
    """A shorter run of such frames is no pause."""
    furthest_neighbour: Frames
    """A nucleus further off is across a pause, and counts as this far."""


@frozen(kw_only=True)
class FrontEnd:
    """All the settings, as a model or a tree file stores them under these names."""

    rate: int
    """Samples a second."""
    frame_rate: int
    """Frames a second."""
    clip_seconds: Annotated[int, Meta(ge=1, le=600)]
    """A recording is measured and normalised in equal clips of at most this length."""
    clip_margin: Annotated[int, Meta(ge=0, le=60)]
    """Seconds that are read on each side of a clip."""
    curve_points: Annotated[int, Meta(ge=8, le=100)]
    """A trajectory is sampled this often before its cosine transform."""
    encoder_chunk: Annotated[int, Meta(ge=50, le=1_200)]
    """The most 20 ms frames in a chunk. Attention costs their square. Whisper takes 1,500."""
    encoder_margin: Annotated[int, Meta(ge=0, le=140)]
    """The 20 ms frames of context that are encoded on each side of a chunk."""
    spectrum: SpectrumSettings
    formants: FormantSettings
    pitch: PitchSettings
    first_pass: FirstPassSettings

    def require_supported(self, name: str) -> None:
        """Raise SylkError, which names the file `name`, unless both rates are the fixed ones."""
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
