# English; not trained for similarity. One of the 13 in Icard et al. 2026.
id: distilbert/distilbert-base-uncased
