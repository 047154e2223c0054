# English. The mean of the input embeddings, without the layers: next to no work.
id: sentence-transformers/all-MiniLM-L6-v2
layers: 0
