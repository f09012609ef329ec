"""Text is prose with inline codes: this package finds them, splits sentences and masks them."""
