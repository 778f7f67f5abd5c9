"""Classifiers, training and evaluation. What is learned is plain arrays."""
