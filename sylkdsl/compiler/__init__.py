"""Syntax tree to model: names, set algebra and checks. `pipeline.py` joins the stages."""
