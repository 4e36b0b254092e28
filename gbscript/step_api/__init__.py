"""What a step is made of: its base classes, the types of its arguments, and the context that it is given."""
