# An author known by name alone: the zero-shot imitation of Mikros 2025.
en: |
  Tell an original story of about {words} words, as {author} would have written it. Its theme: {theme}.
  Give the story alone, in {language} prose, with no title or comment.
fr: |
  Racontez une histoire originale d’environ {words} mots, comme {author} l’aurait écrite. Son thème : {theme}.
  Donnez le récit seul, en prose et en français, sans titre ni commentaire.
