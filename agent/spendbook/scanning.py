from spendbook.parts import Part, Site


def scanning_part(site: Site) -> Part:
    return Part()
