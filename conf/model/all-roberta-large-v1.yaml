# English. One of the 13 in Icard et al. 2026.
id: sentence-transformers/all-roberta-large-v1
