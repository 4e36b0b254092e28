"""Pages and files rendered from a run record."""
