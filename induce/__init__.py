"""Syntax-like phrase categories from parallel text, and translation with them."""

__version__ = "0.3.0"
