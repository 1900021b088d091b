defaults:
  - /hydra/job_logging@_here_: stderr
