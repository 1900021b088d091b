# @package _global_
# A Transformer on the same pairs. Only augment=categories fits the model.
defaults:
  - override /model: phrase_labels

system: transformer
