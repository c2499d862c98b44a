"""One file a family of presets, whose `ENTRIES` the registry collects.

An entry is a function that returns a `Preset`. It takes sizes as keywords, so that its recipe also
trains the class at another size.
"""
