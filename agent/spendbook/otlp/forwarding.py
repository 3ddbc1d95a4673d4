from spendbook.parts import Part, Site


def forwarding_part(site: Site) -> Part:
    return Part()
