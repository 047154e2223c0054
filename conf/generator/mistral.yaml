# Icard et al. 2026 used mistral-large-2411, which was retired on 2026-05-31.
vendor: mistral
model: mistral-medium-latest
context_tokens: 128000
requests_per_minute: 60
