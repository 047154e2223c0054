# Each reference text in each author's style, as in Icard et al. 2026.
excerpt_words: 300
en: |
  This is a sample of how {author} writes:
  <sample>
  {excerpt}
  </sample>

  Retell the passage below in that manner, in about {words} words. Keep what happens, and change how it is told.
  <passage>
  {text}
  </passage>

  Give the new version alone, in {language}, with no title or comment.
fr: |
  Voici un extrait qui montre comment écrit {author} :
  <extrait>
  {excerpt}
  </extrait>

  Récrivez le passage ci-dessous à cette manière, en {words} mots environ. Gardez les faits, changez la façon de les dire.
  <passage>
  {text}
  </passage>

  Donnez la nouvelle version seule, en français, sans titre ni commentaire.
