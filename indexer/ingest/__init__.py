"""From articles to committed rows: admit, encode, chain, commit. `loop.py` is the place to start."""
