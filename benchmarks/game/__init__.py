"""Accuracy and speed of the linking game, and what each way of playing earns."""
