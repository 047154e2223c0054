# Multilingual. The mean of the input embeddings, without the layers: next to no work.
id: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
layers: 0
