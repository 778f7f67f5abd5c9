"""Lexicons, label files, tables and recordings, and the one way to open a corpus."""
