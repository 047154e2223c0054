# One of the 13 in Icard et al. 2026. The dated id keeps the alias from moving.
id: mistral-embed-2312
vendor: mistral
max_tokens: 8192
request_texts: 128
request_tokens: 16384
