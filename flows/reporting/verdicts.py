"""A campaign's pooled result in words."""

from flows.campaign.effects import PROJECTED_WEEKS, Effect, Outlook, Result
from flows.campaign.themes import counted

# Below this, other campaigns explain too little to mention.
SHARED = 0.05
_OPENINGS = {"works": "It works", "harms": "It does harm", "mixed": "It has mixed effects"}
_UNITS = {"returned": "points in the share who came back", "orders": "orders each", "spend": "in spend each"}


def verdict(result: Result) -> str:
    """One sentence."""
    if result.target_users and not result.control_users:
        return "There is no verdict, since nobody has been held back to compare with."
    if not result.target_users and result.taken_users:
        return "There is no verdict, since other campaigns had all its customers just before."
    if not result.effects:
        return (
            f"{'It is too early' if result.share_seen < 1 else 'There are too few customers'} to tell whether it works."
        )
    is_early, first = result.share_seen < 1, result.effects[0]
    targets, controls = counted(first.target_users, "target"), f"{first.control_users:,} held back"
    if shown := [one for one in result.effects if one.effect_low > 0 or one.effect_high < 0]:
        words = f"{_OPENINGS[result.verdict]}: beside {controls}, the {targets} {', and '.join(map(_in_words, shown))}"
    else:
        gap = f"{figure(first.measure, first.effect)} {_UNITS[first.measure]} {_interval(first)}"
        words = (
            f"No effect is shown{' yet' * is_early}: between {targets} and {controls}, a gap of {gap} could be chance"
        )
    if is_early:
        words += f", with {min(result.share_seen, 0.99):.0%} of their time to buy gone by"
    if result.share_shared >= SHARED:
        words += f"; that includes the effect of other campaigns, which also listed {result.share_shared:.0%} of them"
    return f"{words}."


def outlook(result: Result) -> str:
    """What it could show, and when. Blank once that no longer matters."""
    now, later = result.outlook, result.projected
    if not now or not now.weeks or result.verdict in _OPENINGS:
        return ""
    groups = f"{counted(result.target_users, 'target')} and {result.control_users:,} held back so far"
    if result.taken_users:
        groups += f" (not counting {result.taken_users:,} whom another campaign had just before)"
    words = f"The {groups} are too few to show any effect."
    if visible := _visible(now):
        words = f"With {groups}, {visible}."
    if later and _visible(later):
        return f"{words} With {PROJECTED_WEEKS} more weeks of such lists, {_visible(later)}."
    return words if visible else f"{words} Raise `top` or `control_share`."


def figure(measure: str, value: float, sign: str = "+") -> str:
    """A share is in points."""
    return f"{100 * value:{sign}.1f}" if measure == "returned" else f"{value:{sign},.2f}"


def _in_words(one: Effect) -> str:
    size, more = figure(one.measure, abs(one.effect), ""), one.effect >= 0
    words = {
        "returned": f"came back {size} points {'more' if more else 'less'} often",
        "orders": f"placed {size} {'more' if more else 'fewer'} orders each",
        "spend": f"spent {size} {'more' if more else 'less'} each",
    }
    return f"{words[one.measure]} {_interval(one)}"


def _interval(one: Effect) -> str:
    return f"({figure(one.measure, one.effect_low)} to {figure(one.measure, one.effect_high)})"


def _visible(outlook: Outlook) -> str:
    when = f"could show after {counted(outlook.weeks, 'week')}"
    if rise := outlook.rise:
        return f"a rise of {100 * rise:.{0 if rise >= 0.1 else 1}f} points in the share who buy again {when}"
    return f"{outlook.lift:.0%} more orders {when}" if outlook.lift else ""
