# An author known by an excerpt alone: the in-context learning of Mikros 2025.
excerpt_words: 15000
en: |
  <sample>
  {excerpt}
  </sample>

  Study how the sample above is written: the length and build of its sentences, its diction, its narrator, its
  mood, its imagery, its pace, and the way it handles speech and description.
  Then tell an original story of about {words} words that could pass for the same writer's. Its theme: {theme}.
  Borrow the manner only: none of the sample's sentences, people or events.
  Give the story alone, in {language} prose, with no title or comment.
fr: |
  <extrait>
  {excerpt}
  </extrait>

  Étudiez l’écriture de l’extrait ci-dessus : la longueur et la construction des phrases, le vocabulaire, le
  narrateur, le ton, les images, le rythme, la manière de rendre les paroles et de décrire.
  Racontez ensuite une histoire originale d’environ {words} mots, qui puisse passer pour être de la même plume.
  Son thème : {theme}.
  N’empruntez que la manière : aucune phrase, aucun personnage, aucun événement de l’extrait.
  Donnez le récit seul, en prose et en français, sans titre ni commentaire.
