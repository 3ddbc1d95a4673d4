"""The rules that the skills share: limits, holds, recording events and posting spend."""
