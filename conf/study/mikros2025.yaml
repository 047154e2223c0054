# @package _global_
# The protocol of Mikros (2025), on any corpus. See docs/imitation.md.
# For his embeddings add models=text-embedding-3-small, and for LIWC lexicon=FILE.
study: mikros2025
analyses: [profile, delta, attribution]
chunk_words: 500
equal_lengths: false
token_budget: null
corpus:
  sample: null
delta:
  measure: cosine
  words: 1000
attribution:
  sets: [tcr, amnp, embeddings, lexicon]
  folds: 5
  barnes_hut: true
