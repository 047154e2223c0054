# The successor that Google names for text-embedding-004.
id: gemini-embedding-2
vendor: google
max_tokens: 8192
request_texts: 100
request_tokens: 20000
