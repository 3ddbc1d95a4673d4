from spendbook.parts import Part, Site
from spendbook_skills.dispatch.service import Service


def receiving_part(site: Site, service: Service) -> Part:
    return Part()
