"""How arrays and lines are kept on disk: atomic writes, archives and memory-mapped folders."""
