# One of the 13 in Icard et al. 2026.
id: voyage-2
vendor: voyage
max_tokens: 4000
request_texts: 128
request_tokens: 320000
