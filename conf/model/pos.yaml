defaults: [base_model, _self_]
_target_: induce.cluster.baselines.pos
name: pos
