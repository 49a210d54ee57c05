"""DuckDB lets one process open a file. Whichever process that is serves the calls of all the others."""
