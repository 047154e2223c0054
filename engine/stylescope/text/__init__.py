"""The one home of normalising, words, sentences, passages and count matrices."""
