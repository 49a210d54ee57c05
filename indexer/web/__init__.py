"""URLs, and fetching them without reaching private networks."""
