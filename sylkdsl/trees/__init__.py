"""Phonetic decision trees (Ngan 1998): statistics, growth and use. It opens no file."""
