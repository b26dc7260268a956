"""`./dev lint` and `./dev format`."""
