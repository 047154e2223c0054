# Multilingual. The mean of the input embeddings, without the layers: next to no work.
id: distilbert/distilbert-base-multilingual-cased
layers: 0
