"""Commands and terminal output: the only place that prints or exits."""
