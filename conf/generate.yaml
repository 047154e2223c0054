# The keys are described in docs/generation.md; `stylescope generate --cfg job` prints their defaults.
defaults:
  - generate_keys
  - generator: local
  - _self_
