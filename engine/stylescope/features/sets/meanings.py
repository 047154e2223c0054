"""The columns of the TCR set. Each meaning is a noun phrase that can follow "higher" or "lower"."""

WINDOW = 50
TOP_PHRASES = range(2, 5)
REPEATED_PHRASES = range(5, 11)

LENGTHS = {
    "word_characters_mean": "word length, in letters",
    "word_characters_sd": "variation in word length, in letters",
    "word_syllables_mean": "word length, in syllables",
    "word_syllables_sd": "variation in word length, in syllables",
    "sentence_characters_mean": "sentence length, in letters",
    "sentence_characters_sd": "variation in sentence length, in letters",
    "sentence_words_mean": "sentence length, in words",
    "sentence_words_sd": "variation in sentence length, in words",
    "sentence_syllables_mean": "sentence length, in syllables",
    "sentence_syllables_sd": "variation in sentence length, in syllables",
    "polysyllables": "share of words with three or more syllables",
}
VOCABULARY = {
    "hapax_legomena": "share of words that occur only once (hapax legomena)",
    "dis_legomena": "number of words that occur exactly twice (dis legomena), per word",
    "word_entropy": "unpredictability of the vocabulary (entropy, in bits)",
    "word_perplexity": "effective size of the vocabulary (perplexity)",
    "segment_entropy_mean": f"unpredictability of the vocabulary within {WINDOW} words (entropy, in bits)",
    "segment_entropy_sd": "variation between passages in how unpredictable the vocabulary is",
    "segment_perplexity_mean": f"effective size of the vocabulary within {WINDOW} words (perplexity)",
    "segment_perplexity_sd": "variation between passages in the effective size of the vocabulary",
    "ttr": "share of different words (type-token ratio)",
    "log_ttr": "variety of vocabulary (Herdan's logarithmic type-token ratio)",
    "root_ttr": "variety of vocabulary (Guiraud's root type-token ratio)",
    "maas_ttr": "repetitiveness of vocabulary (Maas's index)",
    "msttr": f"share of different words in successive passages of {WINDOW} words (MSTTR)",
    "mattr": f"share of different words in any {WINDOW} running words (MATTR)",
    "mtld": "length of the stretches that pass before words start to repeat (MTLD)",
    "hdd": "share of different words among 42 drawn at random (HD-D)",
}
READABILITY = {
    "flesch_reading_ease": "ease of reading, from short words and sentences (Flesch)",
    "flesch_kincaid_grade": "school grade needed, by syllables and sentence length (Flesch-Kincaid)",
    "smog": "school grade needed, by long words per sentence (SMOG)",
    "automated_readability_index": "school grade needed, by letters and sentence length (ARI)",
    "dale_chall": "difficulty, by unfamiliar words and sentence length (Dale-Chall)",
    "linsear_write": "school grade needed, by short and long words per sentence (Linsear Write)",
    "gunning_fog": "years of schooling needed, by long words and sentence length (Gunning fog)",
    "coleman_liau": "school grade needed, by letters and sentences per word (Coleman-Liau)",
}
PHRASES = {
    **{f"top_{n}gram": f"share of the text in its most repeated {n}-word phrase" for n in TOP_PHRASES},
    **{f"repeated_{n}grams": f"share of the text in repeated {n}-word phrases" for n in REPEATED_PHRASES},
}
QUALITY = {
    "alphabetic_tokens": "share of words, as against punctuation and figures",
    "hash_signs": "number of # signs per word, as in Markdown headings",
    "bullet_paragraphs": "share of paragraphs that open with a bullet or a hyphen",
    "ellipsis_paragraphs": "share of paragraphs that trail off in an ellipsis",
    "repeated_paragraphs": "share of the text in paragraphs that repeat an earlier one",
    **PHRASES,
}
PARTS_OF_SPEECH = {
    "pos_adj": "share of adjectives",
    "pos_adp": "share of prepositions",
    "pos_adv": "share of adverbs",
    "pos_aux": "share of auxiliary verbs",
    "pos_cconj": "share of coordinating conjunctions, such as 'and' and 'but'",
    "pos_det": "share of articles and other determiners",
    "pos_intj": "share of interjections",
    "pos_noun": "share of common nouns",
    "pos_num": "share of numerals",
    "pos_part": "share of particles, such as 'not' and the infinitive's 'to'",
    "pos_pron": "share of pronouns",
    "pos_propn": "share of proper names",
    "pos_punct": "share of punctuation marks",
    "pos_sconj": "share of subordinating conjunctions, such as 'because' and 'if'",
    "pos_sym": "share of symbols",
    "pos_verb": "share of main verbs",
    "pos_x": "share of foreign and unclassifiable words",
}
GRAMMAR = {
    "functional_diversity": "ratio of content words to function words",
    "stop_words": "share of very common words",
    "coherence_first_order": "likeness of each sentence to the next, in wording and grammar",
    "coherence_second_order": "likeness of each sentence to the next but one, in wording and grammar",
    "word_overlap": "share of sentences that repeat a content word from the one before",
    "dependency_distance_mean": "distance between grammatically linked words",
    "dependency_distance_sd": "variation between sentences in the distance between linked words",
    "adjacent_dependencies_mean": "share of words that stand beside the word they depend on",
    "adjacent_dependencies_sd": "variation between sentences in how often linked words stand side by side",
    "tree_depth_mean": "depth to which phrases and clauses are nested",
    "tree_depth_sd": "variation between sentences in the depth of nesting",
    "subordinate_clauses": "number of subordinate clauses per sentence",
    **PARTS_OF_SPEECH,
}
MEANINGS = LENGTHS | VOCABULARY | READABILITY | QUALITY | GRAMMAR
# What a message calls all of a group's columns. A group comes before its parts.
GROUPS = {
    "all measures": MEANINGS,
    "coherence, syntax and parts of speech": GRAMMAR,
    "lengths": LENGTHS,
    "lexical diversity": VOCABULARY,
    "readability": READABILITY,
    "text quality": QUALITY,
    "repeated phrases": PHRASES,
}

# The measures that are shares from 0 to 1, and so may be shown as percentages.
SHARES = {"polysyllables", "hapax_legomena", "ttr", "msttr", "mattr", "hdd"}
SHARES |= QUALITY.keys() - {"hash_signs"}
SHARES |= {"stop_words", "word_overlap", "adjacent_dependencies_mean", *PARTS_OF_SPEECH}
