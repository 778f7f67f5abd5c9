"""What each question of a file asks, and what is wrong with it."""
