# Icard et al. 2026 used gemini-1.5-flash, which was retired in September 2025.
vendor: google
model: gemini-3.8-flash
context_tokens: 128000
# Thinking counts towards this limit.
max_tokens: 16000
