# As `random`, but any word classes are induced, and not drawn.
defaults: [base_model, _self_]
_target_: induce.cluster.baselines.random
name: random_phrases
