"""Synchronous rules: their extraction, features and text format."""
