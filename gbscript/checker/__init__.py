"""From text to a checked script: every fault that can be known without running it."""
