"""The shapes of HTTP answers, for the OpenAPI description. Routes send rows unchecked; a test compares the two."""
