# Served until 2028-05-14.
id: gemini-embedding-001
vendor: google
max_tokens: 2048
request_texts: 100
request_tokens: 20000
