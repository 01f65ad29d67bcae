import math
import pickle
import re

import numpy as np
import pytest

import stepcert
from stepcert import InputError, RandomScaling
from stepcert.inference import IntervalWarning

pytestmark = pytest.mark.filterwarnings("ignore::stepcert.inference.IntervalWarning")
X = np.random.default_rng(0).standard_normal((12_000, 3))


def fed(*blocks, **options):
    tracker = RandomScaling(**options)
    for block in blocks:
        tracker.update(block)
    return tracker


@pytest.mark.parametrize("offset", [0, 0.1, 1e6, 1e9])
@pytest.mark.parametrize("chunk", [1, 2, 7, 333, 1000])
def test_alternating_signs_at_any_offset_and_chunking(offset, chunk):
    x = offset + np.tile([1.0, -1.0], 500)[:, None]
    result = fed(*(x[t : t + chunk] for t in range(0, 1000, chunk))).interval(0.95)
    assert result.variance == pytest.approx(1 / 2000, rel=1e-10)
    assert result.status == ["ok"]


@pytest.mark.parametrize("form", [np.asarray, list, lambda row: row[None]])
def test_rows_give_what_the_whole_run_gives(form):
    result, whole = fed(*map(form, X)).interval(0.9), stepcert.infer(X, 0.9)
    assert result.n == len(X)
    np.testing.assert_allclose([result.lower, result.upper], [whole.lower, whole.upper], rtol=1e-10)


def test_a_row_near_the_largest_float_is_still_finite():
    rows = (3e38 + 1e36 * X[:50]).astype(np.float32)
    np.testing.assert_allclose(fed(*rows).interval().mean, rows.mean(axis=0, dtype=float))


def test_numbers_and_then_flat_blocks_are_one_coordinate():
    tracker = fed(*X[:100, 0], 2, [], X[101:, 0])
    series = np.concatenate([X[:100, 0], [2], X[101:, 0]])
    assert tracker.interval().variance == pytest.approx(stepcert.infer(series).variance, rel=1e-10)


def test_a_row_that_is_changed_in_place_is_copied():
    tracker, theta = RandomScaling(), np.zeros(3)
    for row in X[:50]:
        theta[:] = row
        tracker.update(theta)
    np.testing.assert_allclose(tracker.interval().mean, X[:50].mean(axis=0))


def test_memory_does_not_grow():
    short, long = fed(X), fed(*[X] * 64)
    assert len(pickle.dumps(long)) < len(pickle.dumps(short)) + 100


@pytest.mark.parametrize("joint", [False, True])
def test_a_resumed_tracker_gives_the_same_bits(tmp_path, joint):
    tracker = fed(X[:5000], *X[5000:5010], joint=joint)
    tracker.save(tmp_path / "state")
    resumed = RandomScaling.load(tmp_path / "state")
    for each in (tracker, resumed):
        each.update(X)
    assert resumed.interval().to_json() == tracker.interval().to_json()


def test_an_empty_tracker_can_be_saved(tmp_path):
    RandomScaling().save(tmp_path / "state.npz")
    assert RandomScaling.load(tmp_path / "state.npz").n == 0


def test_other_files_are_not_loaded(tmp_path):
    path = tmp_path / "state.npz"
    fed(X).save(path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="not a whole file"):
        RandomScaling.load(path)
    np.savez(path, stepcert_tracker=3)
    with pytest.raises(InputError, match="format version 3"):
        RandomScaling.load(path)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (np.array([1, np.nan, 1]), "row 11, column 2"),
        (np.array([1, 1, -np.inf]), "row 11, column 3"),
        (np.array([np.inf, 1, 1], np.float32), "row 11, column 1"),
        (np.array([1, -np.nan, 1], ">f8"), "row 11, column 2"),
        (np.array([1, 0, np.nan, 0, 1, 0])[::2], "row 11, column 2"),
        (np.vstack([X, [[0, 0, np.inf]]]), "row 12011, column 3"),
        (np.ones(4), "earlier rows had 3"),
        (1.0, "earlier rows had 3"),
        (np.ones((2, 2, 3)), "one flat row"),
        (np.ones(3) * 1j, "real numbers"),
        ([[1, 2, 3], [1]], "rows of one length"),
        (np.ma.masked_equal([1.0, 2, 3], 2), "row 11, column 2"),
        (np.tile([[1.7e308], [-1.7e308]], (6000, 3)) * [1, 1, np.nan], "row 11, column 3"),
    ],
)
def test_a_refused_update_changes_nothing(bad, message):
    tracker = fed(*X[:10])
    before = tracker.interval().to_json()
    with pytest.raises(InputError, match=message):
        tracker.update(bad)
    assert tracker.interval().to_json() == before


def test_too_few_steps():
    with pytest.raises(InputError, match="at least 2 steps"):
        RandomScaling().interval()
    with pytest.raises(InputError, match=r"reshape\(-1, 1\)"):
        fed(X[:, 0]).interval()


def test_contrasts_chosen_afterwards():
    weights = np.array([[1, -1, 0], [0.5, 0.5, -1], [1, 0, -1]])
    result, direct = fed(X, joint=True).interval(contrasts=weights), stepcert.infer(X @ weights.T)
    np.testing.assert_allclose([result.lower, result.upper], [direct.lower, direct.upper], rtol=1e-10)
    assert "No joint region: the columns are linearly dependent" in str(result)
    with pytest.raises(InputError, match="joint=True"):
        fed(X).interval(contrasts=weights)
    with pytest.raises(InputError, match="over the limit"):
        fed(np.ones(1001), joint=True)


@pytest.mark.parametrize("shape", [(4, 3), (2, 1)])
def test_a_table_at_each_step_is_never_taken_for_a_block_in_silence(shape, tmp_path):
    tables = X.ravel()[: 50 * np.prod(shape)].reshape(50, *shape)
    with pytest.warns(IntervalWarning, match=re.escape(f"RandomScaling(shape={shape})")):
        tracker = fed(*tables)
    tracker.save(tmp_path / "state")
    assert "taken for a block" in str(RandomScaling.load(tmp_path / "state").interval())
    assert not fed(*tables, shape=shape[1]).interval().warnings


def test_long_or_uneven_blocks_raise_no_doubt():
    assert not fed(*np.split(X, 12)).interval().warnings
    assert not fed(X[:3], *np.split(X[:200], 100)).interval().warnings


@pytest.mark.parametrize("shape", [(4, 3), (2, 1), (2, 3, 2), (3,), ()])
def test_a_shape_says_what_one_step_is(shape, tmp_path):
    steps = X.ravel()[: 500 * math.prod(shape)].reshape(500, *shape)
    fed(*steps[:100], steps[100:200], shape=shape).save(tmp_path / "state")
    tracker = RandomScaling.load(tmp_path / "state")
    for step in steps[200:]:
        tracker.update(step)
    result = tracker.interval()
    np.testing.assert_allclose(result.lower, stepcert.infer(steps.reshape(500, -1)).lower)
    assert ("x[3,2]" in result.names) == (shape == (4, 3))
    with pytest.raises(InputError, match="one step has shape"):
        tracker.update(np.ones((3, 4)))


def test_a_shape_and_a_method_are_checked():
    with pytest.raises(InputError, match="each length in shape"):
        RandomScaling(shape=(4, 0))
    with pytest.raises(InputError, match="needs the whole run"):
        fed(X).interval(method="batch-means")
