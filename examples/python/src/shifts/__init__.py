"""Shares days of duty among teams."""

from more_itertools import distribute


def rota(days, teams):
    """Deal the days out in turn, and return each team's."""
    return {team: list(share) for team, share in zip(teams, distribute(len(teams), days))}
