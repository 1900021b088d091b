# @package _global_
defaults:
  - override /model: best_labels
