"""The cost-tracking skill: reports and corrections."""
