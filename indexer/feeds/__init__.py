"""Following feeds: parsing, fetching, telling items apart, and the inbox."""
