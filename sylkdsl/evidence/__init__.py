"""Evidential reasoning over a network. It knows sets, and no speech.

docs/reasoning.md defines the rules. Start reading at `reasoner`, which passes checked evidence
(`inputs`) to the `engine`. That applies a rule (`constrained`, or `frames` and `dempster`) and
forms the `joint`, which a `result` presents.

Terms used throughout:

- A *site* is a plane or a unit. Its *items* are the plane's members, or the cells of the unit's
  table. A set of items is an integer with one bit for each.
- A test divides some items, its *domain*, into *classes*.
- π is a site's prior, and λ is what the site's tests multiply it by.

Arrays have one column for each syllable unless their docstring says otherwise, so one syllable is
a batch of one. Masses stay in logarithms until the joint is normalised.
"""
