defaults:
  - evaluate_schema
  - command
  - _self_

hydra:
  help:
    header: Score hypotheses=FILE against references=FILE or references=[A,B], or trees=FILE or labels=FILE against gold=TREEBANK.
    template: |
      ${hydra.help.header}

      $CONFIG
      ${hydra.help.footer}
