"""What the commands do, as library calls: each joins files, the compiler and the model."""
