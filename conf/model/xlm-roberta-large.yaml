# Multilingual; not trained for similarity. One of the 13 in Icard et al. 2026.
id: FacebookAI/xlm-roberta-large
# Its vectors lie so close together that bfloat16 moves some centroid distances by over 1%.
precisions: [float32, float16]
