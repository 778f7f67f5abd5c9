"""What the first pass learns of each frame: its phone, and its role in a nucleus.

>>> frame_roles(8, np.array([[1.0, 7.0]])).tolist()
[0, 1, 1, 2, 2, 3, 3, 0]
"""

import numpy as np

from sylkdsl.corpus.recordings import Clip
from sylkdsl.spec.inventory import Inventory
from sylkdsl.support.arrays import Floats, Ints

UNKNOWN = -1
"""A phone or role that is not learned from."""
SILENCE = 0
"""The phone class of a pause. The inventory's phones follow it, in order."""

OUTSIDE, FIRST_THIRD, MIDDLE_THIRD, LAST_THIRD = range(4)
"""The roles: outside any nucleus, or in one of its thirds."""
ROLES = 4

PHONE, ROLE = range(2)
"""The columns of a frame's targets."""


def frame_roles(length: int, nuclei: Floats) -> Ints:
    """The role of each of `length` frames, given nuclei × (start, end) in frames."""
    roles = np.full(length, OUTSIDE)
    for start, end in np.rint(nuclei).astype(int).tolist():
        inside = np.arange(max(start, 0), min(end, length))
        thirds = (inside + 0.5 - start) * 3 / max(end - start, 1)
        roles[inside] = FIRST_THIRD + thirds.astype(int)
    return roles


def frame_targets(clip: Clip, length: int, nuclei: Floats, inventory: Inventory) -> Ints:
    """Frames × (phone, role) for a labelled clip, given its recording's nuclei in seconds.

    What has no label is silence. A noise has no phone, and what is in no syllable has no role.
    """
    numbers = dict.fromkeys(inventory.silences, SILENCE)
    numbers |= dict.fromkeys(inventory.noises, UNKNOWN)
    numbers |= {phone: number for number, phone in enumerate(inventory.phones, SILENCE + 1)}

    in_clip = (nuclei[:, 1] > clip.start) & (nuclei[:, 0] < clip.end)
    roles = frame_roles(length, clip.frames(nuclei[in_clip]))
    targets = np.column_stack([np.full(length, SILENCE), roles])
    reference = clip.recording.reference
    assert reference
    for start, end, phone, in_syllable in reference.sounds_in(clip.start, clip.end):
        if end <= clip.start or start >= clip.end:
            continue
        first, last = clip.frames(np.array([start, end]))
        frames = slice(max(0, round(first)), max(0, round(last)))
        targets[frames, PHONE] = numbers[phone]
        if not in_syllable and numbers[phone] != SILENCE:
            targets[frames, ROLE] = UNKNOWN
    return targets
