"""What each question of a file asks, and what is wrong with it.

Start at `pipeline`. It takes the labels' fields from `layout`, has `interpretation` work out what
each question asks of them, and collects the `findings` of `lines`, `patterns` and `classes`.
"""
