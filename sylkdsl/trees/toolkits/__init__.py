"""Statistics and trees, as Kaldi and HTK keep them."""
