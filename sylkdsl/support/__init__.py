"""What every subject uses: sets, arrays, wording, errors, files, the cache and the cores."""
