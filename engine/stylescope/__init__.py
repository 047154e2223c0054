"""How text embeddings respond to authorial style, and how closely LLMs imitate an author."""
