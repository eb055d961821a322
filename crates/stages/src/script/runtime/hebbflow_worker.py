"""Calls a user's functions for one cell after another. It imports their module once."""

from __future__ import annotations

import contextlib
import inspect
import os
import sys
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

from hebbflow_answers import as_model, as_table
from hebbflow_channel import Answer, Refusal, Request, serve
from hebbflow_modules import OwnModules, find, load
from hebbflow_randomness import TAKE_RNG, Generators, makes_generator

NAMELESS = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


class Function(NamedTuple):
    call: Callable[..., Any]
    signature: inspect.Signature


class Outcome(NamedTuple):
    returned: object
    seconds: float
    next_draws: list[float]


class Worker:
    generators: Generators

    def __init__(self) -> None:
        self.folder = os.getcwd()
        self.own_modules = OwnModules()
        self.module: ModuleType | None = None
        self.functions: dict[str, Function] = {}
        self.has_returned: set[str] = set()

    def signature(self, request: Request) -> Answer:
        name = request["function"]["name"]
        if not hasattr(self, "generators"):
            self.generators = Generators(os.environ["HEBBFLOW_IMPORTS"].split())
        if self.module is None:
            # What the module draws as it is imported is then the same in every worker.
            self.generators.seed(0)
            self.module = load(request["function"]["module"])
        if name not in self.functions:
            function = find(self.module, name)
            self.functions[name] = Function(function, inspect.signature(function))
        parameters = self.functions[name].signature.parameters.values()
        if [each.kind for each in parameters] == list(NAMELESS):
            print(f"`{name}` names no arguments; if it has a decorator, give its wrapper `@functools.wraps`")
        arguments = [
            {"name": each.name, "has_default": each.default is not each.empty}
            for each in parameters
            if each.kind not in NAMELESS
        ]
        return {"arguments": arguments, "takes_any": any(each.kind == each.VAR_KEYWORD for each in parameters)}, []

    def call(self, request: Request) -> Answer:
        name = request["function"]["name"]
        entropy = int(request["arguments"]["entropy"], 16)
        if self.own_modules.update():
            self.generators.note_kept(self.own_modules.by_path)
        outcome = self.attempt(request, entropy)
        if self.own_modules.update() or name not in self.has_returned:
            # Only a second call shows whether it draws from a generator that the first one left behind.
            if self.generators.note_kept(self.own_modules.by_path):
                outcome = self.attempt(request, entropy)
        self.has_returned.add(name)
        self.own_modules.require_hashed()

        is_random = request["is_random"] or self.is_random_unasked(request, entropy, outcome)
        if request["outputs"] is None:
            header, blocks = as_table(outcome.returned, is_random)
        else:
            header, blocks = as_model(outcome.returned, request["outputs"])
        return {**header, "seconds": outcome.seconds}, blocks

    def attempt(self, request: Request, entropy: int) -> Outcome:
        function, signature = self.functions[request["function"]["name"]]
        arguments = {}
        for name, argument in request["arguments"]["named"]:
            annotation = signature.parameters[name].annotation if name in signature.parameters else None
            arguments[name] = as_annotated(name, value_of(argument, entropy), annotation)
        leading = [each for each in signature.parameters.values() if each.kind == each.POSITIONAL_ONLY]
        by_position = [arguments.pop(each.name, each.default) for each in leading]

        os.chdir(self.folder)
        self.generators.seed(entropy)
        compiling: list[float] = []
        began = time.perf_counter()
        with timing_numba(compiling):
            returned = function(*by_position, **arguments)
        seconds = time.perf_counter() - began - sum(compiling)
        self.generators.require_kept_unused()
        return Outcome(returned, seconds, self.generators.next_draws())

    def is_random_unasked(self, request: Request, entropy: int, outcome: Outcome) -> bool:
        """Whether a function drew random numbers without an argument for that. Its samples must not be copies."""
        generators = self.generators
        first_draws = generators.first_draws(entropy)
        moved = [place for place, first in enumerate(first_draws) if outcome.next_draws[place] != first]
        has_own_seed = generators.has_own_seed or makes_generator(self.functions[request["function"]["name"]].call)
        is_random = bool(moved) or has_own_seed or generators.has_forked
        # A further call would leave its own traces in the files.
        if request["is_second_sample"] and (not request["writes_files"] if moved else has_own_seed):
            # A global generator that ends alike after another seed was seeded by the function.
            other = self.attempt(request, entropy ^ ((1 << 128) - 1)).next_draws if moved else []
            if all(other[place] == outcome.next_draws[place] for place in moved):
                fault = "so all its samples are the same, or without a seed cannot be repeated"
                raise Refusal(f"it makes or seeds its own generator, {fault}; {TAKE_RNG}")
        return is_random


def timing_numba(seconds: list[float]) -> contextlib.AbstractContextManager[object]:
    """Adds the time that numba takes to compile."""
    events = sys.modules.get("numba.core.event")
    return events.install_timer("numba:compile", seconds.append) if events else contextlib.nullcontext()


def value_of(argument: dict[str, Any], entropy: int) -> object:
    if argument["sort"] == "plain":
        return argument["value"]
    if argument["sort"] == "table":
        import pandas

        return pandas.read_parquet(argument["value"])
    import numpy as np

    if argument["sort"] == "array":
        # Spins are stored as bytes, in which a product of matrices would overflow without a word.
        return np.load(argument["value"]).astype(np.float64, copy=False)
    return np.random.default_rng(entropy)


def as_annotated(name: str, value: object, annotation: object) -> object:
    """A pipeline has one sort of number, and Python two."""
    if type(value) is int and annotation in (float, "float"):
        return float(value)
    if type(value) is float and annotation in (int, "int"):
        if not value.is_integer():
            raise Refusal(f"it takes `{name}` as an int, but that has a fraction; give its sweep `whole = true`")
        return int(value)
    return value


if __name__ == "__main__":
    worker = Worker()
    serve({"signature": worker.signature, "call": worker.call})
