"""The method of Panchenko, Simon, Riedl and Biemann (KONVENS 2016).

A sense is a cluster of a word's thesaurus neighbours. Start at `induce`, then `classifier`.
"""
