# The keys are described in docs/detection.md; `stylescope detect --cfg job` prints their defaults.
defaults:
  - detect_keys
  - _self_
