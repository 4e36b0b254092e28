"""Makes the Tesseract model for games' fonts. Run it as `make font-model`."""
