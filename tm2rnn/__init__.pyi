"""The public names, and where each is defined. `__init__.py` reads this list at run time."""

from . import strategies as strategies
from .analysis.auditing.api import audit as audit
from .analysis.comparison.api import compare as compare
from .analysis.evaluation.api import evaluate as evaluate
from .analysis.views.api import show as show
from .analysis.weighted.api import best as best, mass as mass, sample as sample, score as score
from .compiler.api import compile as compile, emit as emit
from .core.errors import (
    Error as Error,
    InputError as InputError,
    Interrupted as Interrupted,
    NetworkError as NetworkError,
    Overflow as Overflow,
    SpecError as SpecError,
)
from .experiments.benchmark_sets.api import generate as generate
from .experiments.benchmark_sets.grading import grade as grade
from .experiments.datasets.api import dataset as dataset
from .experiments.entropy.api import measure_entropy as measure_entropy
from .experiments.reductions.api import reduce as reduce
from .experiments.reductions.instance import Instance as Instance
from .frontends.api import (
    convert as convert,
    list_samples as list_samples,
    load as load,
    parse as parse,
)
from .frontends.automata.automata_lib import from_automata as from_automata
from .ir.circuit.model import Circuit as Circuit
from .ir.network.model import Network as Network
from .ir.network.writing import save as save
from .runtime.api import run as run
from .runtime.results import RunResult as RunResult, Snapshot as Snapshot
from .specs.language import Language as Language
from .specs.machine import Machine as Machine
from .specs.parts import (
    Action as Action,
    Clause as Clause,
    Counter as Counter,
    Example as Example,
    Guard as Guard,
    Queue as Queue,
    Rule as Rule,
    Stack as Stack,
    Tape as Tape,
)
from .specs.program import Program as Program
from .specs.realtime import Realtime as Realtime
from .targets.api import export as export, to_numpy as to_numpy, to_torch as to_torch
from .targets.hidden_states import (
    decode as decode,
    encode as encode,
    hidden_states as hidden_states,
)
from .verify.api import check as check
from .verify.campaigns.records import CampaignResult as CampaignResult
from .verify.check.driver import CheckResult as CheckResult
from .verify.proof.api import prove as prove
