"""The stages for phones, alphabets, classes, constituents and the shape of the syllable."""
