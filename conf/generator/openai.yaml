# Icard et al. 2026 and Mikros 2025 used gpt-4o, which shuts down on 2027-01-14.
vendor: openai
model: gpt-5.5-2026-04-23
context_tokens: 128000
# Reasoning counts towards this limit.
max_tokens: 16000
