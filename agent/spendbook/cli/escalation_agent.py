def escalation_agent() -> None:
    pass
