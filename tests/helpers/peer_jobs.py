"""Jobs for the peers that run under their own Python: `python peer_jobs.py JOB`.

A job takes its arguments as a JSON list on standard input, and prints its result as JSON.
"""

import json
import sys


def praat_tiers(*paths):
    """For each TextGrid, each tier's items as start, end and label."""
    import parselmouth

    return [_tiers(parselmouth.read(path), parselmouth.praat.call) for path in paths]


def _tiers(grid, call):
    tiers = []
    for tier in range(1, call(grid, "Get number of tiers") + 1):
        if call(grid, "Is interval tier", tier):
            count = call(grid, "Get number of intervals", tier)
            queries = [f"Get {part} of interval" for part in ("start time", "end time", "label")]
        else:
            count = call(grid, "Get number of points", tier)
            queries = [f"Get {part} of point" for part in ("time", "time", "label")]
        tiers.append([[call(grid, q, tier, item + 1) for q in queries] for item in range(count)])
    return tiers


def praat_counts(pattern, tiers, paths):
    """For each TextGrid, how many labels of each of these tiers match the pattern."""
    import parselmouth

    query = "Count intervals where"
    return [
        [parselmouth.praat.call(grid, query, tier, "matches (regex)", pattern) for tier in tiers]
        for grid in map(parselmouth.read, paths)
    ]


def praat_unicode(text):
    """The text with its backslash trigraphs converted."""
    from parselmouth.praat import call

    grid = call("Create TextGrid", 0, 1, "text", "")
    call(grid, "Set interval text", 1, 1, text)
    call(grid, "Convert to Unicode")
    return call(grid, "Get label of interval", 1, 1)


def praat_tracks(ceiling, *paths):
    """For each recording, f0, F1, F2 and F3 at the middle of every 10 ms."""
    import parselmouth

    tracks = []
    for sound in map(parselmouth.Sound, paths):
        pitch = sound.to_pitch(0.01)
        formants = sound.to_formant_burg(0.01, maximum_formant=ceiling)
        times = [(frame + 0.5) / 100 for frame in range(int(sound.duration * 100))]
        tracks.append(
            [
                [pitch.get_value_at_time(t), *(formants.get_value_at_time(n, t) for n in (1, 2, 3))]
                for t in times
            ]
        )
    return tracks


def nnmnkwii_features(hed, *paths):
    """The matrix of each label file."""
    from nnmnkwii.frontend import merlin
    from nnmnkwii.io import hts

    questions = hts.load_question_set(hed)
    return [merlin.linguistic_features(hts.load(path), *questions).tolist() for path in paths]


def nnmnkwii_answers(labels_by_file):
    """For each question file and each of its labels, the binary answers and the numbers."""
    from nnmnkwii.frontend import merlin
    from nnmnkwii.io import hts

    answers = {}
    for hed, labels in labels_by_file.items():
        binary, numeric = hts.load_question_set(hed)
        answers[hed] = [
            [
                merlin.pattern_matching_binary(binary, label)[0].tolist(),
                merlin.pattern_matching_continous_position(numeric, label)[0].tolist(),
            ]
            for label in labels
        ]
    return answers


if __name__ == "__main__":
    json.dump(globals()[sys.argv[1]](*json.load(sys.stdin)), sys.stdout)
