"""Handing out work and taking answers: queues, leases, the budget, and when to stop asking."""
