"""Training a spec's tests, and classifying, evaluating and explaining with them.

Start at `train.py` for training and at `classify.py` for classifying: each opens with its steps.
What passes from one to the other is a `Model`, from `model.py`, which `model_file.py` stores.
"""
