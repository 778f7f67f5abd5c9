"""Text to syntax tree. Nothing here knows any phonetics."""
