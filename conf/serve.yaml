defaults:
  - serve_schema
  - command
  - _self_

hydra:
  help:
    header: Serve run=FOLDER over HTTP, with the API of LibreTranslate and a page for people.
    template: |
      ${hydra.help.header}

      $CONFIG
      ${hydra.help.footer}
