"""The law of the normals, tails included. Each check raises a false alarm about once in a million runs."""

import numpy as np
import pytest
from scipy import special, stats

from stepcert_numerics.simulation.noise import NoiseStream, box_muller

ALARM = 1e-6
CHUNK = 2**17


def chunks(count, seed=0):
    stream, normals = NoiseStream(seed, 0), np.empty(CHUNK, np.float32)
    for _ in range(count):
        stream.fill(normals, np.empty(0))
        yield normals


def transformed(words, offset):
    normals = np.empty(2 * len(words), np.float32)
    box_muller(np.asarray(words, np.uint32).view(np.int32), np.int32(offset), normals)
    return normals.reshape(2, -1).astype(float)


def cell_test(*columns, cells):
    """The p-value of equal counts in cells^columns boxes of equal normal probability."""
    index = sum(cells**k * (special.ndtr(column) * cells).astype(int) for k, column in enumerate(columns))
    return stats.chisquare(np.bincount(np.ravel(index), minlength=cells ** len(columns))).pvalue


@pytest.fixture(scope="module")
def sample():
    return np.array([chunk.astype(float) for chunk in chunks(32)])


def test_the_transform_is_box_muller_to_float32_rounding():
    words = np.random.default_rng(0).integers(0, 2**32, 200_000)
    words[:1000] &= ~0xFFFFF  # the outermost ring
    within = (12345 + np.arange(len(words)) * 0x9E3779B9) % 2**32
    radius = np.sqrt(-2 * np.log(((words & 0xFFFFF) + (within // 2 + 0.5) / 2**31) / 2**20))
    angle = (words & 0xFFE00000 | within & 0x1FFFFF).astype(np.uint32).view(np.int32) * np.pi / 2**32
    expected = radius * np.array([np.sin(angle), np.where(words >> 20 & 1, 1, -1) * np.cos(angle)])
    # Near the centre, the rounding of a uniform close to 1 is divided by the radius.
    assert (np.abs(transformed(words, 12345) - expected) < 4e-7 * (radius + 1 / radius)).all()


def test_the_extreme_words_give_finite_numbers_and_the_stated_reach():
    words = [0, 0xFFFFF, 0xFFFFFFFF, 0x7FFFFFFF, 0x80000000]
    radii = [np.hypot(*transformed([word], offset)) for word in words for offset in (0, -1)]
    assert np.min(radii) == 0
    assert np.max(radii) == pytest.approx(8.49, abs=0.005)


def test_the_bulk_is_normal(sample):
    assert cell_test(sample, cells=50) > ALARM
    assert cell_test(sample, cells=50_000) > ALARM  # finer than the sectors
    assert cell_test(1.005 * sample, cells=50) < ALARM


@pytest.mark.parametrize("power", range(1, 7))
def test_moments(sample, power):
    mean = stats.norm.moment(power)
    error = np.sqrt((stats.norm.moment(2 * power) - mean**2) / sample.size)
    assert abs(np.mean([np.prod([row] * power, axis=0).mean() for row in sample]) - mean) < 5 * error


@pytest.mark.parametrize("lag", [1, 2, 16, 96, CHUNK // 2, CHUNK])
def test_neighbours_and_the_two_of_a_pair_are_independent(sample, lag):
    one, other = sample.ravel()[: sample.size // (2 * lag) * 2 * lag].reshape(-1, 2, lag).transpose(1, 0, 2)
    assert cell_test(one, other, cells=30) > ALARM


@pytest.mark.parametrize("count", [2_000, pytest.param(80_000, marks=pytest.mark.slow)])
def test_each_tail_has_its_weight(count):
    far = np.concatenate([chunk[np.abs(chunk) > 3.5] for chunk in chunks(count, seed=1)])
    for level in (3.5, 4, 4.5, 5, 5.5, 6):
        low, high = stats.poisson.interval(1 - ALARM, count * CHUNK * stats.norm.sf(level))
        assert low <= (far > level).sum() <= high
        assert low <= (far < -level).sum() <= high


def test_the_outermost_ring_has_the_exponential_law_of_the_far_tail():
    """Past r = 5.27, which a simulation seldom visits, r²/2 must still be memoryless."""
    offsets = np.random.default_rng(0).integers(-(2**31), 2**31, 5_000)
    excess = [(transformed([0], offset) ** 2).sum() / 2 - 20 * np.log(2) for offset in offsets]
    assert stats.kstest(excess, "expon").pvalue > ALARM


def test_uniforms_are_uniform_and_independent_of_the_normals():
    normals, uniforms = np.empty(CHUNK, np.float32), np.empty(CHUNK)
    NoiseStream(0, 0).fill(normals, uniforms)
    assert cell_test(normals.astype(float), stats.norm.ppf(uniforms), cells=20) > ALARM


def test_each_seed_and_block_has_a_stream_of_its_own():
    def first(seed, block):
        normals = np.empty(16, np.float32)
        NoiseStream(seed, block).fill(normals, np.empty(0))
        return tuple(normals)

    keys = [(0, 0), (0, 1), (1, 0), (1, 1), ((0, 1), 0), ((0, 0), 1), ((1, 0), 0), (2**32, 0), (2**80, 0)]
    assert len({first(*key) for key in keys}) == len(keys)
    assert first(5, 7) == first(5, 7)
