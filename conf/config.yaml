# The keys and their defaults are described in docs/configuration.md; `stylescope run --cfg job` prints them.
defaults:
  - config_keys
  - study: default
  - _self_
