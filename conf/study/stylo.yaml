# @package _global_
# The defaults of R stylo 0.7.7, with a consensus over 100 to 1,000 words. See docs/stylo.md.
study: stylo
analyses: [delta]
chunk_words: null
equal_lengths: false
token_budget: null
corpus:
  sample: null
  clean_text: false
delta:
  measure: burrows
  eder_scale: stylo
  words: 100
  word_rule: stylo
  sweep: [100, 200, 300, 400, 500, 600, 700, 800, 900, 1000]
  consensus: text
  pooled: false
zeta:
  word_rule: stylo
  slice_words: 3000
