# One of the 13 in Icard et al. 2026.
id: text-embedding-3-small
vendor: openai
max_tokens: 8192
request_texts: 2048
request_tokens: 300000
