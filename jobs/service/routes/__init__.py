"""HTTP routes. Each module here has a `router`, which `app.py` includes."""
