"""Question sets, as each toolkit takes them."""
