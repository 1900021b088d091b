# Shared by all commands. Hydra itself writes no file, so a refused job overwrites nothing.
defaults:
  - _self_
  - override hydra/job_logging: stderr
  - override hydra/hydra_logging: stderr

hydra:
  output_subdir: null
  run:
    dir: .
  help:
    app_name: induce.${hydra.job.config_name}
    footer: docs/reference.md explains each key.
