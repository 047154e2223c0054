# Multilingual. One of the 13 in Icard et al. 2026.
id: sentence-transformers/paraphrase-multilingual-mpnet-base-v2
