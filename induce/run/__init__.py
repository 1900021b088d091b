"""A run: its typed settings, its folder and stages, the stage cache, and the upgrade from format 1."""
