# Deployments for a team with a work pool. docs/operations.md has the commands.
# The worker's Python must have repeat-buyers installed, so no code is pulled.
name: repeat-buyers

# Without this, each run would start in a temporary folder, and relative paths with it.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "{{ $REPEAT_BUYERS_HOME }}"

definitions:
  work_pool: &work_pool
    name: repeat-buyers
    job_variables:
      env:
        DO_NOT_TRACK: "1"
        PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: "false"
  # For a shop's own log: { config: shop.toml }
  parameters: &parameters {}

deployments:
  - name: repeat-buyers
    entrypoint: flows.train.flow.train
    parameters: *parameters
    work_pool: *work_pool

  - name: repeat-buyers
    entrypoint: flows.score.flow.score
    parameters: *parameters
    work_pool: *work_pool

  - name: repeat-buyers
    entrypoint: flows.nightly.flow.nightly
    parameters: *parameters
    work_pool: *work_pool
    schedules:
      - cron: "0 2 * * *"
        timezone: UTC
