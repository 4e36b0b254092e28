"""Functions of pictures that know nothing of X."""
