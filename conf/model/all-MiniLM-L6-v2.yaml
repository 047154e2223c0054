# English; small enough for any CPU.
id: sentence-transformers/all-MiniLM-L6-v2
