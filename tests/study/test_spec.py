import tomllib

import pytest

from harlab import Study
from harlab.errors import OptionError


def parse(text):
    return Study.from_tables(tomllib.loads(f'data.files = "*"\n{text}'))


def test_the_default_models_are_the_four_families():
    assert [table.family for table in parse("").models.values()] == ["mlp", "cnn", "lstm", "cnn-lstm"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("models.cnn.epoch = 3", "models.cnn: unknown key epoch. Did you mean 'epochs'"),
        ("models.cnn.rate = 0.1", "Did you mean 'learning_rate'"),
        ("models.cnn.search.epoch = [1, 2]", "unknown key epoch"),
        ("models.cnn.epochs = 0", "epochs = 0"),
        ("models.cnn.lstm = [8]", "not of cnn"),
        ("models.cnn.kernels = [3, 3, 3]", "one for each layer"),
        ("models.mine.epochs = 3", "exactly one of family"),
        ('models.mine.estimator = "forest"', "module:name"),
        ("models.cnn.budget = 3", "needs a search"),
        ("models.cnn = {epochs = 3, search = {epochs = [1]}}", "both fixed and searched"),
        ("evaluation.folds = 3", 'needs split = "kfold"'),
        ('evaluation.split = "holdout"', "needs test_subjects"),
        ("evaluation.repeat = 3", "Did you mean 'repeats'"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(OptionError, match=message):
        parse(text)


def test_a_test_subject_in_quotes_is_a_name_and_not_a_count():
    assert parse('evaluation = {split = "holdout", test_subjects = "03"}').evaluation.test_subjects == ("03",)


def test_a_search_is_a_grid_or_a_seeded_sample_of_it():
    grid = "[models.cnn.search]\nepochs = [1, 2, 3]\ndense = [[8], [8, 8]]\nsmooth = [true, false]"
    assert len({str(one.searched) for one in parse(grid).models["cnn"].candidates(0)}) == 12
    table = parse(f"[models.cnn]\nbudget = 5\n{grid}").models["cnn"]
    assert len({str(one.searched) for one in table.candidates(0)}) == 5
    assert table.candidates(0) == table.candidates(0) != table.candidates(1)
