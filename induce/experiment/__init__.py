"""Configuration, and the stages behind the commands."""
