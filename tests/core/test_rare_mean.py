import numpy as np
import pytest
from scipy import stats

from annotation.stats.rare_mean import ANY_RATIO, bounded_mean, net_mean, ratio_of_means
from annotation.stats.trend import ALL_NOISE, ONE_POINT, corrected_slope, fitted_line


def hits(count, of):
    return (np.arange(of) < count).astype(float)


@pytest.mark.parametrize(("count", "of"), [(0, 2), (0, 30), (1, 30), (30, 30), (8, 400), (100, 400), (20, 20_000)])
def test_hits_and_misses_get_the_clopper_pearson_interval_and_the_sign_test(count, of):
    found, exact = bounded_mean(hits(count, of), 0, 1), stats.binomtest(count, of).proportion_ci()
    assert (found.low, found.high) == pytest.approx(tuple(exact), rel=0.03)
    assert net_mean(hits(count, of), 1).p == pytest.approx(min(1, 2 * 0.5**count), rel=0.06)


def test_limits_are_percentiles_of_dirichlet_means():
    rng = np.random.default_rng(0)
    values = rng.beta(0.1, 3, 40)
    weights, found = rng.dirichlet(np.ones(41), 50_000), bounded_mean(values, 0, 1)
    low, high = (np.quantile(weights @ np.append(values, end), tail) for end, tail in ((0, 0.025), (1, 0.975)))
    assert (found.low, found.high) == pytest.approx((low, high), rel=0.03)


@pytest.mark.parametrize("prompts", [30, 100, 400])
@pytest.mark.parametrize("share", [0, 0.02, 0.25])
def test_exact_coverage_of_a_planted_share(prompts, share):
    chances = stats.binom.pmf(np.arange(prompts + 1), prompts, share)
    found = {count: net_mean(hits(count, prompts), 1) for count in np.flatnonzero(chances > 1e-4)}
    assert sum(chances[count] for count, one in found.items() if one.low <= share <= one.high) > 0.95


def test_the_interval_never_jumps_and_the_test_rejects_wherever_it_leaves_out_0():
    noise, shifts = np.random.default_rng(1).normal(0, 0.1, 25), np.linspace(-0.3, 0.3, 61)
    found = [net_mean(noise + shift) for shift in shifts]
    assert np.diff([(one.low, one.high) for one in found], axis=0) == pytest.approx(np.full((60, 2), 0.01), abs=0.002)
    assert {(one.p < 0.05, one.low <= 0 <= one.high) for one in found} == {(True, False), (True, True), (False, True)}


def test_a_mild_effect_on_every_prompt_is_found_and_a_rare_large_one_is_still_allowed_either_way():
    found = net_mean(np.random.default_rng(0).normal(0.01, 0.003, 100))
    assert found.p < 0.001
    assert (found.low, found.high) == pytest.approx((0.01 - 0.036, 0.01 + 0.036), abs=0.002)


@pytest.mark.parametrize("size", [0.05, 0.3, 1])
def test_a_ratios_interval_holds_1_exactly_when_the_differences_holds_0(size):
    bottom, held = size * hits(90, 100), []
    for top in (size * hits(count, 100) for count in (0, 40, 70, 80, 88)):
        ratio, gap = ratio_of_means(top, bottom), net_mean(top - bottom)
        held.append(ratio.low <= 1 <= ratio.high)
        assert held[-1] == (gap.low <= 0 <= gap.high)
    assert set(held) == {True, False}


def test_a_ratio_needs_a_divisor_that_differs_from_0():
    assert ratio_of_means(hits(50, 100), hits(2, 100)).value is None
    assert ratio_of_means(hits(50, 100) / 100, hits(50, 100) / 100).reason == ANY_RATIO
    assert ratio_of_means(np.array([]), np.array([])).value is None


def test_a_ratio_of_none_to_some_has_the_exact_limit_for_two_counts():
    found, share = ratio_of_means(np.zeros(400), hits(8, 400)), stats.binomtest(0, 8).proportion_ci().high
    assert (found.value, found.high) == (0, pytest.approx(share / (1 - share), rel=0.02))


def test_ratios_are_covered():
    rng, covered = np.random.default_rng(0), []
    for _ in range(60):
        bottom = 1.0 * (rng.random(300) < 0.15)
        found = ratio_of_means(bottom * (rng.random(300) < 0.3), bottom)
        covered.append(found.low <= 0.3 <= found.high and found.high - found.low < 0.5)
    assert np.mean(covered) > 0.92


def test_a_line_matches_scipy_and_a_jackknife_by_hand():
    rng = np.random.default_rng(0)
    x = rng.random(12)
    y = 0.3 * x + rng.normal(0, 0.05, 12)
    line, fit = fitted_line(x, y), stats.linregress(x, y)
    assert (line.slope.value, line.intercept, line.r.value) == pytest.approx((fit.slope, fit.intercept, fit.rvalue))
    rest = [stats.linregress(np.delete(x, n), np.delete(y, n)).slope for n in range(12)]
    assert line.slope.high - fit.slope == pytest.approx(stats.t.ppf(0.975, 11) * np.sqrt(11 * np.var(rest)))


def test_noise_flattens_a_slope_and_the_correction_restores_it():
    rng, plain, corrected = np.random.default_rng(0), [], []
    for _ in range(200):
        truth, shared = rng.normal(0, 1, 40), rng.normal(0, 0.4, 40)
        x, y = truth + shared + rng.normal(0, 0.5, 40), 2 * truth + shared + rng.normal(0, 0.5, 40)
        plain.append(fitted_line(x, y).slope.value)
        corrected.append(corrected_slope(x, y, np.full(40, 0.41), np.full(40, 0.16)))
    assert np.median(plain) == pytest.approx(2.16 / 1.41, abs=0.05)
    assert np.median([one.value for one in corrected]) == pytest.approx(2, abs=0.08)
    assert np.mean([one.low <= 2 <= one.high for one in corrected]) > 0.9


def test_a_line_says_when_it_cannot_be_trusted():
    lone, noise = hits(1, 8), np.ones(8)
    assert fitted_line(lone, 2 * lone).slope.reason == ONE_POINT
    assert corrected_slope(lone, lone, noise, noise).reason == ALL_NOISE
    assert fitted_line(np.zeros(8), lone).slope.value is None
    assert fitted_line(np.arange(8.0), np.zeros(8)).r.value is None
    assert fitted_line(np.arange(4.0), np.arange(4.0)).slope.value is None
