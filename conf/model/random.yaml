defaults: [base_model, _self_]
_target_: induce.cluster.baselines.random
name: random
