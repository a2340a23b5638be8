"""Reading rows from files, and writing files that are either complete or absent."""
