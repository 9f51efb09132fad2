"""Audits public trained networks, beside random testing and AALpy's oracles, on one core.

TM2RNN_CORPUS names a folder in which trained/expected.json lists the networks. Each method gets
the same time for each network, and a plain PyTorch module confirms every counterexample.
"""

import json
import os
import random
import sys
from pathlib import Path
from statistics import median
from time import perf_counter

import torch
from aalpy import oracles
from aalpy.base import SUL
from aalpy.utils import load_automaton_from_file
from common import print_computer, print_heading, print_row
from safetensors.torch import load_file

import tm2rnn

SECONDS, TARGET_SECONDS = 5, 10


class Case:
    """A network in stock layers, and its automaton as AALpy reads it."""

    def __init__(self, folder, entry):
        self.path, self.truth = folder / entry["file"], folder / entry["truth"]
        self.tokens, self.cell = entry["tokens"], entry["cell"]
        sizes = len(self.tokens), entry["hidden"], entry["layers"]
        gated = {"lstm": torch.nn.LSTM, "gru": torch.nn.GRU}.get(self.cell)
        self.rnn = gated(*sizes) if gated else torch.nn.RNN(*sizes, nonlinearity=self.cell)
        self.fc = torch.nn.Linear(entry["hidden"], 2)
        torch.nn.ModuleDict({"rnn": self.rnn, "fc": self.fc}).load_state_dict(load_file(self.path))
        self.one_hot = torch.eye(len(self.tokens))
        self.dfa = load_automaton_from_file(self.truth, "dfa")
        self.dfa.compute_prefixes()
        self.dfa.states = [state for state in self.dfa.states if state.prefix is not None]
        self.dfa.minimize()
        self.letters = {str(letter): letter for letter in self.dfa.get_input_alphabet()}

    def is_wrong_on(self, string):
        indices = torch.tensor([self.tokens.index(str(token)) for token in string])
        said = bool(self.fc(self.rnn(self.one_hot[indices])[0][-1]).argmax())
        letters = [self.letters[str(token)] for token in string]
        return said != self.dfa.execute_sequence(self.dfa.initial_state, letters)[-1]


def audited(case, seconds):
    options = {"tokens": case.tokens, "cell": case.cell, "time_limit": seconds}
    return tm2rnn.audit(case.truth, case.path, **options).string


def random_strings(longest):
    """Batches of uniform strings, with every prefix judged."""

    def search(case, seconds):
        states, deadline = case.dfa.states, perf_counter() + seconds
        rows = [[x.transitions[case.letters[token]] for token in case.tokens] for x in states]
        table = torch.tensor([list(map(states.index, row)) for row in rows])
        accepts = torch.tensor([state.is_accepting for state in states])
        while perf_counter() < deadline:
            tokens = torch.randint(len(case.tokens), (longest, 15_000 // longest))
            now = torch.full(tokens.shape[1:], states.index(case.dfa.initial_state))
            truth = accepts[torch.stack([now := table[now, row] for row in tokens])]
            said = case.fc(case.rnn(case.one_hot[tokens])[0]).argmax(-1)
            for step, run in (said != truth).nonzero().tolist():
                if case.is_wrong_on(found := [case.tokens[x] for x in tokens[: step + 1, run]]):
                    return found
        return None

    return search


class Stepped(SUL):
    """The network, a token at a time, until the time is up."""

    def __init__(self, case, seconds):
        super().__init__()
        self.case, self.deadline, self.hidden = case, perf_counter() + seconds, None

    def pre(self):
        self.hidden = None

    def post(self):
        if perf_counter() > self.deadline:
            raise TimeoutError

    def step(self, letter):
        if letter is None:  # The networks were not trained on the empty string.
            return self.case.dfa.initial_state.is_accepting
        given = self.case.one_hot[[self.case.tokens.index(str(letter))]]
        output, self.hidden = self.case.rnn(given, self.hidden)
        return bool(self.case.fc(output).argmax())


def aalpy(oracle, **options):
    def search(case, seconds):
        system, found = Stepped(case, seconds), None
        try:
            while found is None:
                found = oracle(list(case.letters.values()), system, **options).find_cex(case.dfa)
        except TimeoutError:
            return None
        return found

    return search


METHODS = {
    "`audit`": audited,
    "Random strings of up to 30 tokens": random_strings(30),
    "Random strings of up to 300 tokens": random_strings(300),
    "AALpy `RandomWMethodEqOracle`": aalpy(oracles.RandomWMethodEqOracle, walk_len=30),
    "AALpy `StatePrefixEqOracle`": aalpy(oracles.StatePrefixEqOracle, walk_len=50),
    "AALpy `TransitionFocusOracle`": aalpy(oracles.TransitionFocusOracle, walk_len=100),
}


def measure(name, cases):
    random.seed(0)
    torch.manual_seed(0)
    times, lengths, false = [], [], 0
    for case in cases:
        started = perf_counter()
        if found := METHODS[name](case, SECONDS):
            times.append(perf_counter() - started)
            lengths.append(len(found))
            false += not case.is_wrong_on(found)
    spent = (f"{median(times):.2f}", f"{max(times):.1f}", median(lengths)) if times else ()
    print_row(name, f"{len(times)} of {len(cases)}", false, *spent)
    return len(times) == len(cases) and not false and max(times) <= TARGET_SECONDS


def main():
    if "TM2RNN_CORPUS" not in os.environ:
        sys.exit("set TM2RNN_CORPUS to a folder with trained/expected.json")
    folder = Path(os.environ["TM2RNN_CORPUS"], "trained")
    entries = json.loads((folder / "expected.json").read_text())
    # The others fail a plain test set, so they tell no method from another.
    hard = [Case(folder, x) for x in entries if x["counterexample"] and x["passes_random"]]
    easy = [Case(folder, x) for x in entries if x["counterexample"] and not x["passes_random"]]
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    print_computer()
    print_heading("Method", "Refuted", "False", "Median seconds", "Slowest", "Median length")
    met, *_ = [measure(name, hard) for name in METHODS]
    print("\nThe networks that fail a test set of random strings:\n")
    sys.exit(not (measure("`audit`", easy) and met))


if __name__ == "__main__":
    main()
