"""What a spec means, as immutable values. Nothing here opens a file or prints.

Start at `spec.py`, whose `Spec` holds all the rest. Its collections are tuples, frozensets and
frozendicts, so one spec can be shared between callers, hashed and sent to another process.
"""
