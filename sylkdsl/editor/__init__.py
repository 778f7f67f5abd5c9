"""Live help with a spec: the language server, and the page that follows each save."""
