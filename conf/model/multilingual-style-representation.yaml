# Multilingual; trained to tell styles apart.
id: Blablablab/multilingual-style-representation
