from spendbook.parts import Part, Site


def push_part(site: Site) -> Part:
    return Part()
