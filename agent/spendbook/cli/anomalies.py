def anomalies() -> None:
    pass
