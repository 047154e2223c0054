# One of the 13 in Icard et al. 2026.
id: text-embedding-004
vendor: google
max_tokens: 2048
request_texts: 100
request_tokens: 20000
retired: >-
  Google shut it down on 2026-01-14. Use gemini-embedding-2, or give its vectors with --vectors
