"""Random `~` statements, each with what it means: the whole density, and a truncation spelt out variate by variate.

Stan drops terms that depend on a parameter only through control flow, so there the meaning is the reference.
"""

from dataclasses import dataclass

from peer.expressions import Expressions


@dataclass(frozen=True)
class Family:
    name: str
    # "x" is any real, "+" a positive one and "p" a probability; a variate may be "n", a count, or "b", a bit.
    variate: str
    parameters: str
    may_be_truncated: bool = True


# Stan only approximates the derivatives of the cdfs of those that are never truncated.
FAMILIES = [
    *[Family(name, "x", "x+") for name in "logistic cauchy gumbel".split()],
    *[Family("normal", "x", "x+", False)] * 4,
    Family("student_t", "x", "+x+", False),
    Family("lognormal", "+", "x+"),
    Family("exponential", "+", "+"),
    Family("rayleigh", "+", "+"),
    *[Family(name, "+", "++") for name in "weibull frechet".split()],
    *[Family(name, "+", "++", False) for name in "gamma inv_gamma".split()],
    Family("beta", "p", "++", False),
    Family("poisson", "n", "+"),
    Family("poisson_log", "n", "x", False),
    Family("neg_binomial_2", "n", "++", False),
    Family("neg_binomial_2_log", "n", "x+", False),
    Family("bernoulli", "b", "p", False),
    Family("bernoulli_logit", "b", "x", False),
    *[Family("mine", "x", "x+")] * 4,
]


def own_density() -> str:
    """`mine` is a logistic density of one variate, of many, and of many with a location each."""
    forms = [("real", "real"), ("vector", "real"), ("vector", "vector")]
    lines = [f"real mine_lpdf({y} y, {m} m, real s) {{ return logistic_lupdf(y | m, s); }}" for y, m in forms]
    for tail in ("lcdf", "lccdf"):
        for m in ("real", "vector"):
            lines.append(f"real mine_{tail}(real y, {m} m, real s) {{ return logistic_{tail}(y | m, s); }}")
    return "\n".join(lines)


def value_of(make: Expressions, code: str, wanted: str) -> str:
    if code == "+":
        return make.positive(wanted)
    if code == "p":
        return f"inv_logit(2 * sin({make.of(wanted, 1)}))"
    if code in "nb":
        name = "counts" if code == "n" else "bits"
        return name if wanted != "real" else f"{name}[{make.of('index N', 2)}]"
    return f"(2 * tanh({make.of(wanted, 1)}))" if make.chance(0.8) else make.number() if wanted == "real" else "y"


def bounds_of(make: Expressions, family: Family) -> tuple[str, str]:
    """They hold every variate."""
    if family.variate == "n":
        lower, upper = "0", str(make.source.randint(6, 9))
    elif family.variate == "+":
        lower, upper = make.number(0.1, 0.3), make.number(2.8, 3.5)
    else:
        lower, upper = f"-2.1 - {make.positive(depth=2)}", make.number(2.1, 4)
    return make.source.choice([(lower, ""), ("", upper), (lower, upper)])


def log_mass(family: Family, lower: str, upper: str, parameters: str) -> str:
    lower = lower and (f"{lower} - 1" if family.variate == "n" else lower)
    if not upper:
        return f"{family.name}_lccdf({lower} | {parameters})"
    below_upper = f"{family.name}_lcdf({upper} | {parameters})"
    return f"log(exp({below_upper}) - exp({family.name}_lcdf({lower} | {parameters})))" if lower else below_upper


def tilde(make: Expressions) -> tuple[str, str]:
    """The statement, and its meaning."""
    family = make.source.choice(FAMILIES)
    many = not make.in_long_loop and make.chance(0.6)
    variate = value_of(make, family.variate, "vector N" if many else "real")
    is_long = [many and make.chance(0.6) and (family.name, code) != ("mine", "+") for code in family.parameters]
    given = [
        value_of(make, c, "vector N" if long else "real") for c, long in zip(family.parameters, is_long, strict=True)
    ]
    statement = f"{variate} ~ {family.name}({', '.join(given)})"
    suffix = "lpmf" if family.variate in "nb" else "lpdf"
    meaning = f"target += {family.name}_{suffix}({variate} | {', '.join(given)});"
    if not family.may_be_truncated or make.chance(0.5):
        return f"{statement};", meaning

    lower, upper = bounds_of(make, family)
    named = " ".join(f"{'vector[N]' if long else 'real'} given{i} = {given[i]};" for i, long in enumerate(is_long))
    each = ", ".join(f"given{i}[each]" if long else f"given{i}" for i, long in enumerate(is_long))
    loop = f"for (each in 1:{'N' if many else 1}) target += -{log_mass(family, lower, upper, each)};"
    return f"{statement} T[{lower}, {upper}];", f"{{ {meaning} {named} {loop} }}"
