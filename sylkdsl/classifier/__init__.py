"""Training a spec's tests, and classifying, evaluating and explaining with them."""
