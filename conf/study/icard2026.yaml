# @package _global_
# The recipe that gives the numbers published by Icard et al. (2026). See docs/methods.md.
study: icard2026
analyses: [purity, sensitivity, transfer]
features: [Structural, TAG, Entropy, Letters, NER]
seeds: [42, 7, 19, 23, 1, 100, 56, 77, 89, 33, 8, 13, 5, 21, 34, 99, 67, 18, 50, 81, 45, 22, 74, 37, 58, 90, 16, 11, 29, 85]
design: triplets
scale_models: false
chunk_words: null
equal_lengths: false
long_texts: truncate
token_budget: null
umap:
  transform: true
  merge_identical: false
  measure_unconnected: true
triplets:
  keep: first
purity:
  starts: 1
transfer:
  classifier: svm
inference:
  alpha: 0.01
  correction: bonferroni
  fidelity: pooled
