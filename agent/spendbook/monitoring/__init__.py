"""What a server tells its operator: health, metrics and logs."""
