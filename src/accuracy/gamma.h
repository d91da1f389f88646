// References for the gamma functions, in long double. They share no coefficients with the library's rules.

#include <cmath>
#include <limits>

namespace gamma_functions {

using Real = long double;

const Real pi = 3.14159265358979323846264338327950288L;

// The Bernoulli numbers B(2), B(4) and so on.
const Real bernoulli[] = {1.0L / 6,         -1.0L / 30,          1.0L / 42,       -1.0L / 30,
                          5.0L / 66,        -691.0L / 2730,      7.0L / 6,        -3617.0L / 510,
                          43867.0L / 798,   -174611.0L / 330,    854513.0L / 138, -236364091.0L / 2730,
                          8553103.0L / 6,   -23749461029.0L / 870};

inline bool is_whole(Real x) { return x == std::floor(x); }

// std::lgamma writes to a global.
inline double log_gamma(double x) {
  int sign;
  return lgamma_r(x, &sign);
}

inline Real log_gamma(Real x) {
  int sign;
  return lgammal_r(x, &sign);
}

// digamma(x) - digamma(its root), term by term, so that nothing cancels.
inline Real digamma_near_root(Real x) {
  const Real from_root = x - 1.4616321449683622 - 9.549995429965697715e-17L;
  const Real root = x - from_root, far = root + 16, growth = std::log1p(from_root / far);
  Real sum = growth + from_root / (2 * far * (x + 16)), power = 1;
  for (int k = 1; k <= 9; ++k)
    sum -= bernoulli[k - 1] / (2 * k) * (power /= far * far) * std::expm1(-2 * k * growth);
  for (int k = 15; k >= 0; --k)
    sum += from_root / ((x + k) * (root + k));
  return sum;
}

// As in XLA, the poles give NaN.
inline Real digamma(Real x) {
  if (std::isnan(x) || (x <= 0 && is_whole(x)))
    return NAN;
  if (std::fabs(x) < 1e-12L)
    return -1 / x - 0.57721566490153286061L;
  if (x < 0) {
    Real fraction = x - std::rint(x);
    return digamma(1 - x) - (std::fabs(fraction) == 0.5L ? 0 : pi / std::tan(pi * fraction));
  }
  if (x > 1.3 && x < 1.6)
    return digamma_near_root(x);
  Real sum = 0, tail = 0;
  for (; x < 12; x += 1)
    sum -= 1 / x;
  for (int k = x < 1e6 ? 9 : 1; k > 0; --k)
    tail = (tail + bernoulli[k - 1] / (2 * k)) / (x * x);
  return sum + std::log(x) - 0.5L / x - tail;
}

// The sum of (q + k)^-s over all k >= 0, times gamma(s) for polygamma.
struct Series {
  Real s;
  bool has_factorial;

  Real term(Real q) const {
    if (!has_factorial)
      return std::pow(q, -s);
    // Past this order, the factors leave the range of long double.
    return s <= 1501 ? std::tgamma(s) * std::pow(q, -s) : std::exp(log_gamma(s) - s * std::log(q));
  }

  // Adds terms until they vanish, or until the Euler-Maclaurin formula for the rest converges.
  Real positive(Real q) const {
    Real first = term(q), sum = 0, share = 1, k = 0;
    if (first == 0 || std::isinf(first))
      return first;
    for (; q + k < s + 16; share = std::exp(-s * std::log1p(++k / q))) {
      sum += share;
      if (share * (1 + (q + k) / (s - 1)) < 1e-22L)
        return first * sum;
    }
    Real a = q + k, rest = a / (s - 1) + 0.5L, factor = s / (2 * a);
    for (int j = 1; j <= 14; ++j) {
      rest += bernoulli[j - 1] * factor;
      factor *= (s + 2 * j - 1) / a * (s + 2 * j) / a / ((2 * j + 1) * (2 * j + 2));
    }
    return first * (sum + share * rest);
  }

  // As in XLA, a pole is infinite only if its two sides agree.
  Real at(Real q, bool is_even) const {
    if (q > 0)
      return positive(q);
    if (std::isnan(q) || std::isinf(s) || !is_whole(s))
      return NAN;
    if (is_whole(q))
      return is_even ? INFINITY : NAN;
    Real sign = is_even ? 1 : -1, above = q - std::floor(q), below = std::ceil(q) - q;
    if (!is_even && above == below)
      return positive(1 - q);
    Real right = positive(above), left = sign * positive(below), nearer = above < below ? right : left;
    return std::isinf(nearer) ? nearer : right + left - sign * positive(1 - q);
  }

  Real largest_term(Real negative) const { return term(std::fabs(negative - std::rint(negative))); }
};

inline Real zeta(Real s, Real q) {
  return s > 1 ? Series{s, false}.at(q, is_whole(s / 2)) : s == 1 ? INFINITY : NAN;
}

inline Real polygamma(Real n, Real x) {
  if (n == 0)
    return digamma(x);
  if (!(n > 0) || std::isinf(n) || !is_whole(n))
    return NAN;
  bool is_odd = !is_whole(n / 2);
  return (is_odd ? 1 : -1) * Series{n + 1, true}.at(x, is_odd);
}

// How many bits a result is smaller than the terms that cancel in it, between the poles on the negative axis.

inline Real cancelled_bits(Real terms, Real result) {
  Real size = std::fmax(std::fabs(result), std::numeric_limits<double>::min());
  return std::isfinite(result) && terms > size ? std::fmin(std::logb(terms) - std::logb(size), 1000) : 0;
}

inline Real cancelled_in_lgamma(Real x) {
  return x < -2 ? cancelled_bits(std::fmax(1, log_gamma(1 - x)), log_gamma(x)) : 0;
}

inline Real cancelled_in_digamma(Real x) {
  return x < 0 ? cancelled_bits(std::fmax(1, digamma(1 - x)), digamma(x)) : 0;
}

inline Real cancelled_in_zeta(Real s, Real q) {
  return q < 0 && !is_whole(s / 2) ? cancelled_bits(Series{s, false}.largest_term(q), zeta(s, q)) : 0;
}

inline Real cancelled_in_polygamma(Real n, Real x) {
  if (n == 0)
    return cancelled_in_digamma(x);
  return x < 0 && is_whole(n / 2) ? cancelled_bits(Series{n + 1, true}.largest_term(x), polygamma(n, x)) : 0;
}

} // namespace gamma_functions
