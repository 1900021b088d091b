"""Typed settings and their checks. Nothing here needs Hydra."""
