from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from harlab.inference.smoothing import Filter, learn_smoothing, smooth
from harlab.models.signature import Smoothing


def random_case(seed, windows):
    rng = np.random.default_rng(seed)
    chain = Smoothing(transitions=rng.dirichlet([2] * 3, 3).tolist(), prior=rng.dirichlet([4] * 3).tolist())
    return chain, rng.dirichlet([2] * 3, windows).astype(np.float32)


def by_enumeration(chain, probabilities):
    total = np.zeros(probabilities.shape)
    for path in product(range(3), repeat=len(probabilities)):
        weight = probabilities[0, path[0]]
        for at in range(1, len(path)):
            weight *= (
                chain.transitions[path[at - 1]][path[at]]
                * probabilities[at, path[at]]
                / chain.prior[path[at]]
            )
        total[np.arange(len(path)), path] += weight
    return total / total.sum(axis=1, keepdims=True)


@given(seed=st.integers(0, 999), sizes=st.lists(st.integers(1, 5), min_size=1, max_size=4))
def test_decoding_sums_over_all_paths_within_each_segment(seed, sizes):
    chain, probabilities = random_case(seed, sum(sizes))
    expected = [by_enumeration(chain, part) for part in np.split(probabilities, np.cumsum(sizes)[:-1])]
    found = smooth(probabilities, np.repeat(np.arange(len(sizes)), sizes), chain)
    np.testing.assert_allclose(found, np.concatenate(expected), atol=1e-5)


def test_a_long_sequence_is_decoded_across_its_batches():
    chain, probabilities = random_case(0, 5000)
    whole = smooth(probabilities, np.zeros(5000, int), chain)
    middle = smooth(probabilities[1900:2200], np.zeros(300, int), chain)
    np.testing.assert_allclose(whole[2000:2100], middle[100:200], atol=1e-5)


def test_how_recordings_begin_and_end_settles_only_a_doubtful_edge():
    label, segment = np.tile(np.int32([0, 1, 1, 1, 1, 2]), 50), np.repeat(np.arange(50, dtype=np.int32), 6)
    chain, sure = learn_smoothing(label, segment, 3), [0.01, 0.98, 0.01]
    for edge, expected in (([0.3, 0.4, 0.3], [0, 1, 1, 2]), (sure, [1, 1, 1, 1])):
        beliefs = smooth(np.float32([edge, sure, sure, edge]), np.zeros(4, int), chain)
        assert beliefs.argmax(axis=1).tolist() == expected


def test_the_live_filter_sees_only_the_past():
    chain, probabilities = random_case(1, 5)
    live = Filter(chain)
    found = np.concatenate([live(probabilities[:2]), live(probabilities[2:])])
    np.testing.assert_allclose(
        found, [by_enumeration(chain, probabilities[:n])[-1] for n in range(1, 6)], atol=1e-5
    )


def test_a_chain_from_single_activity_recordings_ignores_a_blip_but_follows_a_change():
    label = np.repeat(np.arange(3, dtype=np.int32), 100_000)
    chain = learn_smoothing(label, label, 3)
    said = np.array([0] * 10 + [2] + [0] * 10 + [1] * 6 + [0] * 10)
    probabilities = np.float32(np.eye(3)[said] * 0.94 + 0.02)
    assert smooth(probabilities, said * 0, chain).argmax(axis=1).tolist() == [0] * 21 + [1] * 6 + [0] * 10
    assert Filter(chain)(probabilities).argmax(axis=1)[24] == 1


def test_transitions_are_not_learnt_across_recordings_or_unlabelled_time():
    chain = learn_smoothing(np.int32([0, 0, 1, 1, -1, 0, 2]), np.int32([0, 0, 1, 1, 1, 1, 1]), 3)
    assert chain.transitions[0][1] < 0.001
    assert chain.transitions[1][0] < 0.001
    assert chain.transitions[0][2] > 0.3
