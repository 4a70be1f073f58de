"""Random Stan statements, with two marks for `spell`: `<<a|||b>>` for a `~` and its meaning, and `<%a|||b%>` for a form
that stanli lacks and what stands in for it there."""

import re
from collections.abc import Callable

from peer.densities import tilde
from peer.expressions import Expressions, Name

DEEPEST = 3
DATA_ARGUMENTS = "N, K, counts, bits, group, y"
LOCAL_TYPES = ["real", "real", "real", "int", "vector N", "vector K", "row K", "reals N", "matrix K K", "matrix N K"]


def spell(text: str, for_peer: bool, by_meaning: bool = False) -> str:
    text = re.sub(r"<<(.*?)\|\|\|(.*?)>>", r"\2" if by_meaning else r"\1", text)
    text = re.sub(r"<%(.*?)\|\|\|(.*?)%>", r"\2" if for_peer else r"\1", text, flags=re.DOTALL)
    return re.sub(r"\b(e\d+)\.(\d)", r"\1_\2", text) if for_peer else text


def declared(type_: str, name: str) -> str:
    kind, *sizes = type_.split()
    if kind == "reals":
        return f"array[{sizes[0]}] real {name}"
    return f"{kind.replace('row', 'row_vector')}{'[' + ', '.join(sizes) + ']' if sizes else ''} {name}"


class Statements:
    """`returns` is the type that a `return` gives, if one may stand here."""

    def __init__(self, make: Expressions, adds_to_target: bool, returns: str = "") -> None:
        self.make = make
        self.adds_to_target = adds_to_target
        self.returns = returns
        self.procedures: list[str] = []
        self.loops = 0
        self.depth = 0
        self.names_made = 0

    def fresh(self, stem: str) -> str:
        self.names_made += 1
        return f"{stem}{self.names_made}"

    def sequence(self, count: int) -> str:
        """Its declarations stay in scope."""
        return "\n".join(self.declaration() if self.make.chance(0.3) else self.statement() for _ in range(count))

    def block(self, *names: Name) -> str:
        self.depth += 1
        with self.make.scope(*names):
            body = self.sequence(self.make.source.randint(1, 2))
            body += "\n" + (self.increment() if self.adds_to_target else self.assignment())
        self.depth -= 1
        return f"{{\n{body}\n}}"

    def declaration(self) -> str:
        type_ = self.make.word([each for each in LOCAL_TYPES if "N" not in each or not self.make.in_long_loop])
        name, value = self.fresh("v"), self.make.of(type_, 1)
        self.make.names.append(Name(name, type_, is_writable=True))
        return f"{declared(type_, name)} = {value};"

    def statement(self) -> str:
        choices: list[Callable[[], str]] = [self.assignment, self.assignment]
        if self.adds_to_target:
            choices += [self.increment] * 2
        if self.depth < DEEPEST:
            choices += [self.branch, self.counted_loop, self.counted_loop, self.rarer_form]
        if self.loops or self.returns:
            choices.append(self.jump)
        return self.make.pick(*choices)

    def increment(self) -> str:
        make = self.make
        if self.procedures and not make.in_long_loop and make.chance(0.3):
            return f"{make.word(self.procedures)}({make.of('real', 2)}, {make.of('int', 2)}, {DATA_ARGUMENTS});"
        if make.chance(0.75):
            return "<<{}|||{}>>".format(*tilde(make))
        return f"target += {make.of(make.word(['real', 'real', 'vector K', 'matrix K K']), 1)};"

    def assignment(self) -> str:
        make = self.make
        writable = [name for name in make.names if name.is_writable]
        if not writable:
            return self.declaration()
        name = make.source.choice(writable)
        kind, *sizes = name.type.split()
        if kind == "int":
            return f"{name.text} = {make.of('int', 1)};"
        target, type_ = name.text, name.type
        is_costly = make.in_long_loop and "N" in sizes
        if sizes and (is_costly or make.chance(0.7)):
            indices = [make.of(f"index {size}", 2) for size in sizes]
            if kind == "vector" and not is_costly and make.chance(0.25):
                return f"{target}[:{indices[0]}] = sin({make.of(type_, 2)}[:{indices[0]}]);"
            whole_row = kind == "matrix" and make.chance(0.4)
            target += f"[{indices[0] if whole_row else ', '.join(indices)}]"
            type_ = "row K" if whole_row else "real"
        # In a loop, a bounded step keeps the values from growing fast.
        value = f"sin({make.of(type_, 1)})" if self.loops else make.of(type_, 1)
        return f"{target} {'=' if type_.startswith('reals') else make.word('= = += -=')} {value};"

    def jump(self) -> str:
        jumps = (["break", "continue"] if self.loops else []) + (
            [f"return {self.make.of(self.returns, 1)}"] if self.returns else []
        )
        return f"if ({self.make.of('bool', 1)}) {self.make.word(jumps)};"

    def branch(self) -> str:
        first = f"if ({self.make.of('bool', 1)}) {self.block()}"
        return f"{first} else {self.block()}" if self.make.chance(0.6) else first

    def loop_body(self, size: str, *names: Name) -> str:
        outer = self.make.in_long_loop
        self.make.in_long_loop |= size == "N"
        self.loops += 1
        body = self.block(*names)
        self.loops -= 1
        self.make.in_long_loop = outer
        return body

    def loop_size(self) -> str:
        return "K" if self.make.in_long_loop else self.make.word("N N K")

    def counted_loop(self) -> str:
        size, name = self.loop_size(), self.fresh("i")
        first, last = "1", size
        if self.make.chance(0.2):
            first, last = self.make.source.choice([("2", size), ("1", self.make.of(f"index {size}", 1))])
        return f"for ({name} in {first}:{last}) {self.loop_body(size, Name(name, f'index {size}', True))}"

    def rarer_form(self) -> str:
        make, size, name = self.make, self.loop_size(), self.fresh("e")

        def for_each() -> str:
            type_ = make.word([f"vector {size}", f"reals {size}", "row K", "matrix K K"])
            container, sizes = make.of(type_, 2), type_.split()[1:]
            loops = " ".join(f"for ({name}_{d} in 1:{each})" for d, each in enumerate(sizes))
            element = f"{name}_[{', '.join(f'{name}_{d}' for d in range(len(sizes)))}]"
            # A variable is read as the loop goes.
            if container.isidentifier():
                stand_in = f"{loops} {{ real {name} = {element.replace(f'{name}_', container, 1)};"
            else:
                stand_in = f"{declared(type_, f'{name}_')} = {container}; {loops} {{ real {name} = {element};"
            body = self.loop_body(size, Name(name, "real"))
            return f"{{ <%for ({name} in {container}) {{|||{stand_in}%> {body} }} }}"

        def while_loop() -> str:
            test = f"{name} < {size} && ({name} < 2 || {make.of('bool', 1)})"
            body = self.loop_body(size, Name(name, f"index {size}", True))
            return f"{{ int {name} = 0; while ({test}) {{ {name} += 1; {body} }} }}"

        def through_tuple() -> str:
            first, second = make.of("real", 2), make.of("vector K", 2)
            stand_in = f"real {name}_1 = {first}; vector[K] {name}_2 = {second};"
            body = self.block(Name(f"{name}.1", "real", is_writable=True), Name(f"{name}.2", "vector K"))
            return f"{{ <%tuple(real, vector[K]) {name} = ({first}, {second});|||{stand_in}%> {body} }}"

        return make.pick(
            for_each,
            for_each,
            while_loop,
            through_tuple,
            lambda: f'profile("{name}") {self.block()}' if not self.loops and not self.returns else self.block(),
            lambda: f'if (sin({make.of("real", 1)}) > 2) {make.word("reject print fatal_error")}("never ", N);',
        )
