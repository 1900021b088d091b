# @package _global_
# `best`, pooled with a Transformer that has synthetic pairs. It gains BLEU, and takes far longer.
defaults: [best, _self_]

rescoring:
  models: [lexicon, class_lexicon, class_lm, order, context, transformer]
augment: random
