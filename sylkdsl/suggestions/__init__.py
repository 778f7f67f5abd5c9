"""Edits to a spec that a corpus supports. Each module finds one kind."""
