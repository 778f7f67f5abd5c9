"""The front end of files of format version 1, which store none. These values must never change."""

FRONT_END = {
    "rate": 16_000,
    "frame_rate": 100,
    "clip_seconds": 60,
    "clip_margin": 2,
    "curve_points": 8,
    "encoder_chunk": 900,
    "encoder_margin": 50,
    "spectrum": {
        "window": 400,
        "fft_size": 512,
        "emphasis": 0.97,
        "mel_bands": 32,
        "lowest": 60,
        "highest": 7_600,
        "floor": 1e-9,
        "loud_percentile": 95,
        "speech_range": 6,
        "kept_range": 10,
        "usual_spread": 2.5,
        "prior_frames": 50,
    },
    "formants": {
        "resampler": "soxr",
        "order": 10,
        "window_seconds": 0.05,
        "edge": 50,
        "ceiling": 5_500,
    },
    "pitch": {
        "periods": 3,
        "candidates": 5,
        "silence_threshold": 0.03,
        "voicing_threshold": 0.45,
        "octave_cost": 0.01,
        "jump_cost": 0.35,
        "switch_cost": 0.14,
        "floor": 75,
        "ceiling": 600,
    },
    "first_pass": {
        "context": [-11, -8, -6, -4, -2, -1, 0, 1, 2, 4, 6, 8, 11],
        "smoothing": 1,
        "least_peak": 0.15,
        "least_dip": 0.07,
        "pause_chance": 0.6,
        "shortest_pause": 5,
        "furthest_neighbour": 60,
    },
}
"""A `FrontEnd`, as the JSON that later versions store."""
CORPUS_FEATURES = "13 cepstra with slopes and curvatures"
"""A version 1 file of statistics or trees that names these features used that front end."""
