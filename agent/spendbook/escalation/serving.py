from spendbook.parts import Part, Site


def escalation_part(site: Site, *paths: str) -> Part:
    return Part()
