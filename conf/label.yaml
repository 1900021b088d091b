defaults:
  - label_schema
  - command
  - _self_

hydra:
  help:
    header: Label the phrases of input=FILE with the model of run=FOLDER.
    template: |
      ${hydra.help.header}

      $CONFIG
      ${hydra.help.footer}
