"""What a spec means, as frozen values. Nothing here opens a file or prints."""
