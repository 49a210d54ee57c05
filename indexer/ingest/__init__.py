"""From articles to committed rows: admit, batch, link, assign, commit."""
