defaults:
  - compare_schema
  - command
  - _self_

hydra:
  help:
    header: Compare runs=FOLDER, or runs=[A,B], in one table.
    template: |
      ${hydra.help.header}

      $CONFIG
      ${hydra.help.footer}
