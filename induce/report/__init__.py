"""Reports on runs: HTML pages, comparison tables, plots and TensorBoard logs."""
