"""Holds an audit's chance rates and rules against fixed limits."""

from collections.abc import Mapping

from wordflip.core.names import fold
from wordflip.report.decision import Check
from wordflip.report.intervals import Estimate
from wordflip.report.limits import EVERY, FEWEST_TEXTS, Limit, briefly, listed
from wordflip.store.findings import Findings, Rate, RuleFinding


def why_no_rules(findings: Findings | None) -> str | None:
    """Why having no rule would say nothing of the model."""
    if findings is None:
        return "The run is no finished audit, so it has no rules to limit. Use `wordflip audit`."
    if not findings.proposing_ids or not findings.rules_screened:
        return "The audit had too few texts or queries to look for rules. Audit more rows."
    return None


def check_chance(
    findings: Findings | None, shares: Mapping[str, float], warnings: list[str]
) -> list[Check]:
    if findings is None:
        message = "The run is no finished audit, so it has no chance rates. Use `wordflip audit`."
        return [Check("chance", "invalid", message)]

    def check(family: str, share: float) -> Check:
        name, limit, rate = f"chance[{family}]", Limit(share), findings.chance.get(family)
        if rate is None:
            message = f"The audit has no family '{family}'. It has: {', '.join(findings.chance)}."
            return Check(name, "invalid", message)
        return _check(name, f"The chance rate of {family}", rate, limit, warnings)

    by_name = {fold(family): family for family in findings.chance}
    own = {by_name.get(fold(name), name): share for name, share in shares.items() if name != EVERY}
    checks = [check(family, share) for family, share in own.items()]
    if EVERY in shares:
        others = {f: check(f, shares[EVERY]) for f in findings.chance if f not in own}
        # A family that seldom applies to such texts is no reason to doubt the others.
        rare = [family for family, each in others.items() if each.outcome == "invalid"]
        checks += [each for family, each in others.items() if family not in rare]
        message = f"These families apply to too few texts to be judged: {', '.join(rare)}."
        if not checks:
            return [Check("chance", "invalid", message if rare else "No family was measured.")]
        warnings += [message] * bool(rare)
    return checks


def check_rules(
    findings: Findings | None, shares: Mapping[str, float], warnings: list[str]
) -> list[Check]:
    if (reason := why_no_rules(findings)) is not None or findings is None:
        return [Check("rule_rate", "invalid", str(reason))]
    tested = {rule.key: rule for rule in (*findings.rules, *findings.unconfirmed)}

    def check(key: str, share: float) -> Check:
        name = f"rule_rate[{key}]"
        if (rule := tested.get(key)) is None:
            message = (
                f"This audit did not measure the rule '{key}'. It measured: "
                f"{listed(list(tested), 12) or 'none'}. To try an earlier audit's rules on this "
                "model, use `wordflip replay`."
            )
            return Check(name, "invalid", message)
        return _check(name, f"The rate of {_called(rule)}", rule, Limit(share), warnings)

    checks = [check(key, share) for key, share in shares.items() if key != EVERY]
    if (share := shares.get(EVERY)) is not None:
        confirmed = sorted(findings.rules, key=lambda rule: -(rule.rate or 0))
        others = {rule.key: check(rule.key, share) for rule in confirmed if rule.key not in shares}
        checks += briefly("rule_rate", others)
        if not confirmed:
            message = f"No rule was confirmed, of {findings.rules_screened:,} screened."
            checks.append(Check("rule_rate", "passed", message))
        if doubtful := [
            f"{_called(rule)} at {rule.rate:.1%} of {rule.applies_to:,}"
            for rule in findings.unconfirmed
            if rule.key not in shares and Limit(share).broken_by(rule.rate)
        ]:
            warnings.append(
                "These rules are above the limit, but could not be told from ordinary edits, "
                f"which --max-chance limits: {listed(doubtful)}."
            )
    return checks


def _called(rule: RuleFinding) -> str:
    return f"{rule.phrase} [{rule.key}]"


def _check(name: str, title: str, rate: Rate, limit: Limit, warnings: list[str]) -> Check:
    if rate.rate is not None and (rate.applies_to >= FEWEST_TEXTS or limit.broken_by(rate.low)):
        estimate = Estimate(rate.rate, rate.low, rate.high, rate.applies_to)
        return limit.check(name, title, estimate, warnings)
    message = (
        f"{title} rests on {rate.applies_to} texts, and the gate needs {FEWEST_TEXTS}. "
        "Audit more rows."
    )
    return Check(name, "invalid", message)
