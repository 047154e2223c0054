"""The verdicts."""

VERDICTS = ("author", "imitation", "other", "undecided")
AUTHOR, IMITATION, OTHER, UNDECIDED = VERDICTS
