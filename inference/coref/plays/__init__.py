"""Coreference by the crowd: merging plays, rating the players and scoring them."""
