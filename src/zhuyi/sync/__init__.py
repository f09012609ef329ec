"""`zhuyi sync` keeps a project's translations in step with their sources.

A file is read as a list of `parts`. The lock (`zhuyi.store.lock`) has an entry for each part of
each source, with both texts as they last stood. `matching` finds the entries' parts again in the
two files, and `planning` decides what becomes of each. Neither reads a file or asks a model.
`drafting` asks it, one of `writers` makes the new target, and the `journal` puts all in place.
"""
