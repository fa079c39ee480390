"""Tells a change of layout alone, as by a formatter, from a change of code. Ask `same_code`."""
