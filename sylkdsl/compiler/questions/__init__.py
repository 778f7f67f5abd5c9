"""The stages for labels, and the questions asked of them."""
