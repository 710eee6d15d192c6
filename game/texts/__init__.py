"""A game's texts: importing, storing, correcting and listing them."""
