defaults:
  - parse_schema
  - command
  - _self_

hydra:
  help:
    header: Parse the lines of input=FILE with the PCFG of run=FOLDER, or draw sample=N trees from it.
    template: |
      ${hydra.help.header}

      $CONFIG
      ${hydra.help.footer}
