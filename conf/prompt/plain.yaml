# The model's own style, on a theme: the zero-shot baseline of Mikros 2025.
en: |
  Tell an original story of about {words} words. Its theme: {theme}.
  Give the story alone, in {language} prose, with no title or comment.
fr: |
  Racontez une histoire originale d’environ {words} mots. Son thème : {theme}.
  Donnez le récit seul, en prose et en français, sans titre ni commentaire.
