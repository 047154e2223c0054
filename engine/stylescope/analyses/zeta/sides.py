"""Who is set against whom."""

from typing import NamedTuple

from stylescope.analyses.zeta.options import ZetaOptions
from stylescope.corpus.design import Design
from stylescope.report.wording import series
from stylescope.runtime.errors import InputError, listing, suggestion


class Side(NamedTuple):
    """Some groups, and what the tables and the report call them."""

    name: str
    groups: tuple[str, ...]


Pair = tuple[Side, Side]


def named_pair(design: Design, options: ZetaOptions) -> list[Pair]:
    """Return the pair that the keys name, if they do. A side that is not named is all the other groups."""
    groups = list(design.groups.index)
    primary, secondary = options.primary or [], options.secondary or []
    for key, names in (("primary", primary), ("secondary", secondary)):
        for name in names:
            if name not in groups:
                raise InputError(
                    f"zeta.{key}={name} is not a group of this corpus. {suggestion(name, groups)}"
                )
    if both := [name for name in primary if name in secondary]:
        raise InputError(f"{listing(both)} is in both zeta.primary and zeta.secondary. Keep it on one side.")
    if not primary and not secondary:
        return []
    rest = _rest(groups, primary + secondary)
    if not (rest.groups or (primary and secondary)):
        raise InputError(
            f"zeta.{'primary' if primary else 'secondary'} names every group of the corpus. "
            "Leave at least one for the other side."
        )
    return [(_side(primary) if primary else rest, _side(secondary) if secondary else rest)]


def usual_pairs(design: Design) -> list[Pair]:
    """Return each author against their imitations, or else the only two groups, a human first."""
    pairs = []
    for author, imitations in design.imitations().items():
        if originals := design.originals(author):
            name = imitations[0] if len(imitations) == 1 else f"the imitations of {author}"
            own = originals[0] if len(originals) == 1 else author
            pairs.append((Side(own, tuple(originals)), Side(name, imitations)))
    if pairs:
        return pairs
    groups = design.groups.sort_values("generator", key=lambda names: names != "", kind="stable").index
    return [(_side([groups[0]]), _side([groups[1]]))] if len(groups) == 2 else []


def each_against_the_rest(design: Design) -> list[Pair]:
    groups = list(design.groups.index)
    return [(_side([group]), _rest(groups, [group])) for group in groups] if len(groups) > 1 else []


def _side(groups: list[str]) -> Side:
    return Side(series(groups, 4), tuple(groups))


def _rest(groups: list[str], taken: list[str]) -> Side:
    others = [group for group in groups if group not in taken]
    return _side(others) if len(others) < 3 else Side("the other groups", tuple(others))
