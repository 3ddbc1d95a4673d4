"""The budget-enforcement skill: policies, checks and reservations."""
