"""Ways to part subjects into training and test sets. A new split is a function and a row of SPLITS."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from harlab.errors import OptionError
from harlab.study.spec import Evaluation
from harlab.tables import fold as fold_case


@dataclass(frozen=True)
class Fold:
    """One fit's subjects. All models and sources get the same folds, so that their scores are paired."""

    name: str  # the same in every repeat
    repeat: int
    train: tuple[str, ...]
    test: tuple[str, ...]
    full: bool = True  # False for the smaller training sets of a learning curve


def shuffled(subjects: Sequence[str], *seed: object) -> list[str]:
    """A random order that depends on nothing but the seed and the names, in any version of any library."""
    return sorted(subjects, key=lambda subject: hashlib.sha256(repr((*seed, subject)).encode()).digest())


def _without(name: str, repeat: int, subjects: Sequence[str], test: set[str]) -> Fold:
    return Fold(
        name, repeat, tuple(s for s in subjects if s not in test), tuple(s for s in subjects if s in test)
    )


def _loso(subjects: Sequence[str], how: Evaluation, repeat: int) -> Iterator[Fold]:
    return (_without(subject, repeat, subjects, {subject}) for subject in subjects)


def _kfold(subjects: Sequence[str], how: Evaluation, repeat: int) -> Iterator[Fold]:
    folds = how.folds or min(5, len(subjects))
    if folds > len(subjects):
        raise OptionError(f"evaluation.folds is {folds}, but there are {len(subjects)} subjects. Lower it.")
    order = shuffled(subjects, how.seed)
    for at in range(folds):
        yield _without(f"fold {at + 1}", repeat, subjects, set(order[at::folds]))


def _holdout(subjects: Sequence[str], how: Evaluation, repeat: int) -> Iterator[Fold]:
    if isinstance(how.test_subjects, int):
        test = set(shuffled(subjects, how.seed)[: how.test_subjects])
    else:
        known = {fold_case(subject): subject for subject in subjects}
        if unknown := [name for name in how.test_subjects or () if fold_case(name) not in known]:
            raise OptionError(
                f"evaluation.test_subjects names {unknown[0]!r}, who has no labelled window. "
                f"Subjects are named like {', '.join(subjects[:3])}."
            )
        test = {known[fold_case(name)] for name in how.test_subjects or ()}
    if len(test) == len(subjects):
        raise OptionError(
            f"evaluation.test_subjects takes all {len(subjects)} subjects. Leave some to train on."
        )
    yield _without("holdout", repeat, subjects, test)


def _incremental(subjects: Sequence[str], how: Evaluation, repeat: int) -> Iterator[Fold]:
    sizes = sorted(set(how.sizes or range(1, len(subjects))))
    if sizes[-1] >= len(subjects):
        raise OptionError(
            f"evaluation.sizes holds {sizes[-1]}, but only {len(subjects) - 1} subjects are left to train on."
        )
    for test in subjects:
        order = shuffled([subject for subject in subjects if subject != test], how.seed, repeat, test)
        for size in sizes:
            yield Fold(
                test, repeat, tuple(sorted(order[:size], key=subjects.index)), (test,), full=size == sizes[-1]
            )


SPLITS: dict[str, Callable[[Sequence[str], Evaluation, int], Iterator[Fold]]] = {
    "loso": _loso,
    "kfold": _kfold,
    "holdout": _holdout,
    "incremental": _incremental,
}


def make_folds(subjects: Sequence[str], how: Evaluation) -> Iterator[Fold]:
    """The folds of every repeat."""
    for repeat in range(how.repeats):
        yield from SPLITS[how.split](subjects, how, repeat)
