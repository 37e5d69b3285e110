"""A module for each file format, each with `read(path, options)` and `write(table, path)`."""
