"""Jobs that change which mentions belong together, while event ids and people's corrections stay."""
