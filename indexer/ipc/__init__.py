"""DuckDB lets one process open a file. Whichever process that is, the holder, runs the calls of all the others."""
