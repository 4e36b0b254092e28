#!/bin/sh
# Tesseract's spinning threads would take the game's cores, and only its environment can limit them.
OMP_THREAD_LIMIT=1 exec tesseract "$@"
