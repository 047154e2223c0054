# Multilingual; keeps case, and is not trained for similarity.
id: distilbert/distilbert-base-multilingual-cased
