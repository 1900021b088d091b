"""What a run shows to its reader."""
