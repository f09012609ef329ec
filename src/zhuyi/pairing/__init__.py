"""Pairing finds which file, text unit or sentence of a translation goes with which of its source.

`pair_files`, `pair_units` and `pair_sentences` read no file and load no model. Links between the
words of one sentence are another matter, in `zhuyi.translation.alignment`.
"""
