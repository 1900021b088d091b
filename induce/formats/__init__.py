"""Readers and writers of users' files, grouped by kind."""
