# French. One of the 13 in Icard et al. 2026.
id: dangvantuan/sentence-camembert-base
