"""Evidential reasoning over a network. It knows sets, and no speech.

Arrays here have one column for each syllable, so one syllable is a batch of one. Masses stay in
logarithms until the joint is normalised.
"""
