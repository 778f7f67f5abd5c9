"""From syntax trees to a compiled spec: names, set algebra and checks. Start at `pipeline.py`."""
