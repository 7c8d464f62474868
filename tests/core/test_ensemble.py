import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reslrb_core import ReslrbError, ensemble


class Runners:
    """Each has a loss that is a function of the step."""

    def __init__(self, *losses):
        self.losses, self.sums, self.log = list(losses), [0] * len(losses), []

    def step(self, phase, step):
        assert phase.instances == len(self.losses)
        self.log.append(step)
        self.sums = [total + loss(step) for total, loss in zip(self.sums, self.losses, strict=True)]

    def take_losses(self):
        sums, self.sums = self.sums, [0] * len(self.sums)
        return sums

    def keep(self, indices):
        self.losses, self.sums = [self.losses[i] for i in indices], [0] * len(indices)


def test_the_papers_schedule():
    phases = ensemble.plan(64, [(25_000, 65_536)] * 4, prunings=3)
    assert [(p.instances, p.batch) for p in phases] == [
        (64, 1024),
        (16, 4096),
        (4, 16_384),
        (1, 65_536),
    ]
    assert phases[-1].steps == range(75_000, 100_000)


@given(st.integers(1, 64), st.integers(0, 4))
def test_instances_fall_to_one_and_never_cost_more_than_it(instances, prunings):
    phases = ensemble.plan(instances, [(3, 4096)] * 5, prunings)
    counts = [phase.instances for phase in phases]
    assert counts == sorted(counts, reverse=True) and counts[prunings] == 1
    assert counts[0] == (instances if prunings else 1)
    assert all(4096 - p.instances < p.instances * p.batch <= 4096 for p in phases)


def test_the_end_of_a_phase_decides_and_a_diverged_instance_is_dropped():
    def late(step):
        return 100 if step < 8 else 1

    runners = Runners(lambda _: math.nan, lambda _: 2, late, lambda _: 3)
    assert list(ensemble.train(runners, ensemble.plan(4, [(10, 8)] * 3, 2), 2))[-1] == 30
    assert runners.losses == [late] and runners.log == list(range(30))


def test_it_goes_on_from_a_step():
    runners = Runners(lambda _: 2, lambda _: 1)
    list(ensemble.train(runners, ensemble.plan(4, [(10, 8)] * 3, 2), 2, done=13))
    assert runners.log == list(range(13, 30))


def test_it_is_an_error_if_all_diverge():
    runners = Runners(lambda _: math.nan, lambda _: math.inf)
    with pytest.raises(ReslrbError, match="diverged"):
        list(ensemble.train(runners, ensemble.plan(2, [(2, 8)] * 2, 1), 1))
