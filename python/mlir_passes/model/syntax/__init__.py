"""Pipeline text: names, options and nests."""
