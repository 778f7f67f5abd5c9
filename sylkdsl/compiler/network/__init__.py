"""The stages for refinements, combinations, priors, tests and processes."""
