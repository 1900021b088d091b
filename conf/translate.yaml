defaults:
  - translate_schema
  - command
  - _self_

hydra:
  help:
    header: Translate lines with run=FOLDER, or with grammar.file or table.file, weights.file and lm.file.
    template: |
      ${hydra.help.header}

      $CONFIG
      ${hydra.help.footer}
