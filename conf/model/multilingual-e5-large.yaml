# Multilingual. One of the 13 in Icard et al. 2026. They use no prefix.
id: intfloat/multilingual-e5-large
