defaults: [base_model, _self_]
_target_: induce.cluster.agreement.AgreeDirection
name: agree_direction
