# Needs snakemake-executor-plugin-slurm. Add your cluster's slurm_partition and slurm_account to default-resources.
executor: slurm
jobs: 200
latency-wait: 60
retries: 1
rerun-incomplete: true
default-resources:
  mem_mb: 2000
  runtime: 120
