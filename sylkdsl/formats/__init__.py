"""One module for each outside format, and the only code that opens files."""
