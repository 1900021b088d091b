defaults: [base_best_labels, _self_]
_target_: induce.cluster.best_labels.BestLabels
name: best_labels
iterations: 15
