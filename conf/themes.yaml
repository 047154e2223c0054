# The keys are described in docs/generation.md; `stylescope themes --cfg job` prints their defaults.
defaults:
  - themes_keys
  - _self_
