defaults: [base_pr, _self_]
_target_: induce.cluster.pr.PR
name: pr
