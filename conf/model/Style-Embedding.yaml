# English; trained to tell styles apart.
id: AnnaWegmann/Style-Embedding
