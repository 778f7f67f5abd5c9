"""Measurements of a signal. A *track* has one row for every 10 ms of sound at 16 kHz."""
