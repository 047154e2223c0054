# Multilingual; small enough for any CPU.
id: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
