from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harlab.errors import OptionError
from harlab.study.spec import Evaluation
from harlab.study.splits import SPLITS, make_folds


def people(count):
    return [f"p{at}" for at in range(count)]


@given(split=st.sampled_from(list(SPLITS)), count=st.integers(3, 12), seed=st.integers(0, 99))
def test_no_subject_is_on_both_sides_and_more_repeats_keep_the_first(split, count, seed):
    how = Evaluation(split=split, seed=seed, repeats=2, test_subjects=2 if split == "holdout" else None)
    folds = list(make_folds(people(count), how))
    for fold in folds:
        assert fold.train
        assert fold.test
        assert not set(fold.train) & set(fold.test)
        assert not fold.full or len(fold.train + fold.test) == count
    tested = Counter(subject for fold in folds if fold.full for subject in fold.test)
    assert list(tested.values()) == [2] * (2 if split == "holdout" else count)
    first = list(make_folds(people(count), how.model_copy(update={"repeats": 1})))
    assert first == folds[: len(first)]


def test_learning_curves_draw_new_sets_in_each_repeat_whatever_the_other_sizes():
    def sets(sizes):
        folds = make_folds(people(12), Evaluation(split="incremental", sizes=sizes, repeats=3))
        return [fold.train for fold in folds if len(fold.train) == 4]

    assert sets((4,)) == sets((9, 1, 4))
    assert len(set(sets((4,)))) > 30


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"split": "kfold", "folds": 5}, "4 subjects"),
        ({"split": "holdout", "test_subjects": ("p9",)}, "'p9'"),
        ({"split": "holdout", "test_subjects": 4}, "Leave some"),
        ({"split": "incremental", "sizes": (4,)}, "only 3"),
    ],
)
def test_a_split_that_cannot_be_made_names_its_key(keys, message):
    with pytest.raises(OptionError, match=message):
        list(make_folds(people(4), Evaluation(**keys)))
