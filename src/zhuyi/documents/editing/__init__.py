"""What formats share: a translation is spliced into the source, and all else stays as written."""
