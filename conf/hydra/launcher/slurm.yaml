# submitit's own defaults stop a job after 60 minutes, and never requeue it. A requeued job resumes.
defaults: [submitit_slurm, _self_]
timeout_min: 720
max_num_timeout: 20
cpus_per_task: 4
mem_gb: 32
