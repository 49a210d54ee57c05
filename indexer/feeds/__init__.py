"""Following feeds: polling them, and telling their items apart."""
