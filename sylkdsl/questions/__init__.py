"""Question sets in a peer tool's terms: its spelling of the phones, and its patterns."""
