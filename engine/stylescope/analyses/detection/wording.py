"""What the detection report calls each kind of evidence and each feature."""

# A kind's name, and what a high value says.
EVIDENCE = {
    "phrasing": ("Phrasing", "words and pairs of words that the author seldom uses"),
    "style": ("Style", "the words and phrases that LLMs favour, even sentences, commas for other marks"),
    "predictability": ("Predictability", "a language model finds it far easier or harder than the author"),
    "embedding": ("Embedding", "far from the author's nearest passages, in matter as well as manner"),
    "learnt": ("Known imitations", "character sequences like those of the corpus's imitations"),
    "impostors": ("Impostors", "frequent words nearer to another author of the corpus"),
    "rivalry": ("Rivalry", "phrasing that is more usual for another author of the corpus"),
    "delta": ("Delta", "frequent words far from the author's mean"),
}
# A feature's name, its unit, and the factor that gives that unit.
FEATURES = {
    "favourites": ("Words that LLMs favour", "points per 100 words", 100),
    "turns": ("LLMs' turns of phrase", "per 100 words", 100),
    "participles": ("Participles after a comma", "per 100 words", 100),
    "articles": ("Indefinite articles", "per 100 words", 100),
    "phrasing": ("Unfamiliar phrasing", "nats a token", 1),
    "surprisal": ("Surprise to the model", "nats a token", 1),
    "conformity": ("Choice of likely words", "", 1),
    "word_length": ("Word length", "characters", 1),
    "Entropy": ("Variety of words", "bits", 1),
    "function_words": ("Function words", "per 100 words", 100),
    "nouns": ("Nouns", "per 100 words", 100),
    "adjectives": ("Adjectives", "per 100 words", 100),
    "verbs": ("Verbs", "per 100 words", 100),
    "sentence_length": ("Sentence length", "tokens", 1),
    "sentence_variation": ("Sentence variation", "per cent of their mean length", 100),
    "commas": ("Commas and dashes", "per 100 words", 100),
    "other_marks": ("Marks ; : ! ? (", "per 100 words", 100),
}
