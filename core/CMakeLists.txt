# Lowest layer first. A folder may include only those before it; `./dev lint` checks that against this list.
ridgeline_folders(
  base
  runtime
  space
  tensor
  task
  trial
  schedule
  codegen/cpu
  backend/cpu
  measure
  search
  store
  formats
  study
  export
)
