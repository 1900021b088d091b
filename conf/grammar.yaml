defaults:
  - grammar_schema
  - command
  - _self_

hydra:
  help:
    header: Write the whole labelled grammar of run=FOLDER to output=FILE, in cdec's format.
    template: |
      ${hydra.help.header}

      $CONFIG
      ${hydra.help.footer}
