import numpy as np
import pandas as pd
import pytest

from stepcert import InputError, RandomScaling, infer

FRAME = pd.DataFrame(np.random.default_rng(0).normal([0, 10], size=(500, 2)), columns=["a", "b"])


def test_a_tracker_refuses_columns_in_another_order():
    tracker = RandomScaling()
    tracker.update(FRAME[:250])
    for swapped in (FRAME[["b", "a"]][250:], FRAME[["b", "a"]].iloc[250]):
        with pytest.raises(InputError, match="earlier they were a, b"):
            tracker.update(swapped)
    tracker.update(FRAME[250:])
    np.testing.assert_allclose(tracker.interval().mean, FRAME.mean())


@pytest.mark.parametrize("weights", [pd.Series({"b": 1, "a": 0}), pd.DataFrame({"b": [1]}), np.array([0, 1])])
def test_named_weights_go_by_name(weights):
    np.testing.assert_allclose(infer(FRAME, contrasts=weights).mean, FRAME["b"].mean())


def test_a_column_that_starts_with_missing_values_is_not_text():
    with pytest.raises(InputError, match="row 1, column 1"):
        infer(FRAME.assign(a=pd.Series([None] * 200 + [1.5] * 300, dtype=object)))
