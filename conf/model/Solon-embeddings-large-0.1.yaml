# French. One of the 13 in Icard et al. 2026.
id: OrdalieTech/Solon-embeddings-large-0.1
