#include "core/tuner/search/models/gaussian_process.h"

#include <Eigen/Cholesky>

#include <numbers>

namespace ridgeline::search {
namespace {

using Eigen::ArrayXd;
using Eigen::ArrayXf;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::MatrixXf;
using Eigen::VectorXd;

// The trends' slopes before any data, and their variances. A config that the prior calls 10% faster is taken
// to be 5% faster, give or take 4%. An odd number costs 1.5 times the scores' spread, give or take 1.
const Eigen::Vector2f trend_slopes(0.5F, -1.5F);
const Eigen::Vector2f trend_variances(0.16F, 0.9F);
constexpr double min_spread = 0.01;
// As a share of the scores' variance. The floor keeps the factorisation stable in single precision.
constexpr double usual_noise = 0.03;
constexpr double min_noise = 2e-3;
// Of the log-normal prior on each parameter.
constexpr double prior_deviation = 0.8;

} // namespace

// Scores are held centred and divided by their spread.
struct GaussianProcess::Impl {
  explicit Impl(const std::vector<double>& leanings) : count(std::ssize(leanings)), usual(count + 2) {
    // Small weights under a large amplitude make knobs act nearly on their own until the data say otherwise.
    usual.head(count) = Eigen::Map<const ArrayXd>(leanings.data(), count) -
                        std::log(1.2 * static_cast<double>(std::max<Index>(count, 4)));
    usual.tail(2) << 1, std::log(usual_noise);
    logs = usual;
    momentum = energy = ArrayXd::Zero(count + 2);
  }

  [[nodiscard]] double amplitude() const { return std::exp(logs[count]); }
  [[nodiscard]] double noise() const { return std::exp(logs[count + 1]) + min_noise; }
  [[nodiscard]] Eigen::Vector2f trend_of(const Point& point) const {
    return {static_cast<float>(std::clamp(point.guess - centre_guess, -2.0, 2.0) / spread), point.oddness};
  }
  // The part of the covariance that the trends make, between a point and the first `rows` points.
  [[nodiscard]] ArrayXf trend_likeness(const Eigen::Vector2f& trend, Index rows) const {
    return 1 + (trends.topRows(rows) * trend.cwiseProduct(trend_variances)).array();
  }

  // Along one coordinate, from `value` to the first `rows` points.
  [[nodiscard]] auto distances(Index coordinate, float value, Index rows) const {
    return (known.col(coordinate).head(rows) - value).abs().min(1.0F);
  }

  // The part of the covariance that the weights shape, between a point and the first `rows` points.
  template <typename Coordinates>
  [[nodiscard]] ArrayXf likeness(const Coordinates& point, Index rows) const {
    ArrayXf sum = ArrayXf::Constant(rows, static_cast<float>(logs[count]));
    for (Index c = 0; c < count; ++c) {
      sum -= weights[c] * distances(c, point[c], rows);
    }
    return sum.max(-30.0F).exp();
  }

  // Of the first `rows` points. Column j of `alike` holds its likeness to those before it.
  void factorise(Index rows) {
    weights = logs.head(count).exp().cast<float>();
    alike.resize(rows, rows);
    MatrixXd covariance(rows, rows);
    for (Index j = 0; j < rows; ++j) {
      alike.col(j).head(j + 1) = likeness(known.row(j), j + 1);
      // In double precision, since these terms can be far larger than the noise.
      const Eigen::Vector2d pull = trends.row(j).transpose().cwiseProduct(trend_variances).cast<double>();
      const ArrayXd trend = 1 + (trends.topRows(j + 1).cast<double>() * pull).array();
      covariance.row(j).head(j + 1) = (alike.col(j).head(j + 1).cast<double>() + trend).transpose();
      covariance(j, j) += noise();
    }
    factor.compute(covariance);
  }

  // One step of Adam up the log posterior, whose slope is half the trace of (ααᵀ - K⁻¹) ∂K.
  void learn() {
    const Index rows = residuals.size();
    factorise(rows);
    MatrixXd pull = MatrixXd::Identity(rows, rows);
    factor.solveInPlace(pull);
    const VectorXd alpha = pull * residuals;
    ArrayXd slope = ArrayXd::Zero(count + 2);
    for (Index j = 0; j < rows; ++j) {
      const ArrayXf terms =
          (alpha[j] * alpha.head(j) - pull.col(j).head(j)).array().cast<float>() * alike.col(j).head(j);
      for (Index c = 0; c < count; ++c) {
        slope[c] -= weights[c] * (terms * distances(c, known(j, c), j)).sum();
      }
      const double diagonal = 0.5 * (alpha[j] * alpha[j] - pull(j, j));
      slope[count] += terms.sum() + diagonal * amplitude();
      slope[count + 1] += diagonal * (noise() - min_noise);
    }
    slope -= (logs - usual) / (prior_deviation * prior_deviation);
    if (!slope.allFinite()) {
      return;
    }
    ++steps_taken;
    momentum = 0.6 * momentum + 0.4 * slope;
    energy = 0.95 * energy + 0.05 * slope.square();
    logs += 0.15 * momentum / ((energy / (1 - std::pow(0.95, steps_taken))).sqrt() + 0.1);
    logs = logs.max(usual - 6).min(usual + 4);
  }

  Index count;
  // The logs of the weights, the amplitude and the noise: their prior's centre, and as learnt.
  ArrayXd usual, logs;
  ArrayXd momentum, energy;
  double steps_taken = 0;
  ArrayXf weights;

  Eigen::ArrayXXf known; // A row for each point.
  Eigen::MatrixX2f trends;
  double centre = 0, centre_guess = 0, spread = 1;
  VectorXd residuals; // The scores, less what the trends explain before any data.

  Eigen::ArrayXXf alike;
  Eigen::LLT<MatrixXd> factor;
  VectorXd whitened; // L⁻¹ residuals, and zero for the points with no score.
};

GaussianProcess::GaussianProcess(const std::vector<double>& leanings)
    : impl_(std::make_unique<Impl>(leanings)) {}

GaussianProcess::~GaussianProcess() = default;

void GaussianProcess::fit(const std::vector<const Point*>& points, const std::vector<double>& scores,
                          int steps) {
  Impl& model = *impl_;
  const Index rows = std::ssize(points);
  const Index scored = std::ssize(scores);
  const Eigen::Map<const ArrayXd> given(scores.data(), scored);
  Index top = 0;
  given.maxCoeff(&top);
  model.centre = given.mean();
  model.centre_guess = points[top]->guess;
  model.spread = std::max(min_spread, std::sqrt((given - model.centre).square().mean()));
  model.known.resize(rows, model.count);
  model.trends.resize(rows, 2);
  for (Index i = 0; i < rows; ++i) {
    model.known.row(i) = Eigen::Map<const ArrayXf>(points[i]->coordinates.data(), model.count).transpose();
    model.trends.row(i) = model.trend_of(*points[i]);
  }
  model.residuals = (given - model.centre) / model.spread -
                    (model.trends.topRows(scored) * trend_slopes).array().cast<double>();

  for (int step = 0; step < steps; ++step) {
    model.learn();
  }
  model.factorise(rows);
  model.whitened = VectorXd::Zero(rows);
  model.whitened.head(scored) = model.residuals;
  model.whitened = model.factor.matrixL().solve(model.whitened).eval();
  model.whitened.tail(rows - scored).setZero();
}

std::vector<double> GaussianProcess::smoothed() const {
  const Impl& model = *impl_;
  const VectorXd alpha = model.factor.matrixU().solve(model.whitened);
  std::vector<double> scores(model.residuals.size());
  for (Index i = 0; i < model.residuals.size(); ++i) {
    scores[i] = model.centre + model.spread * (model.residuals[i] - model.noise() * alpha[i] +
                                               model.trends.row(i).dot(trend_slopes));
  }
  return scores;
}

std::vector<Prediction> GaussianProcess::predict(const std::vector<const Point*>& points) const {
  // Eigen takes the address of a right-hand side's first element.
  if (points.empty()) {
    return {};
  }
  const Impl& model = *impl_;
  const Index rows = model.known.rows();
  MatrixXf cross(rows, std::ssize(points));
  for (Index j = 0; j < cross.cols(); ++j) {
    cross.col(j) =
        model.likeness(points[j]->coordinates, rows) + model.trend_likeness(model.trend_of(*points[j]), rows);
  }
  const MatrixXf lower = MatrixXd(model.factor.matrixL()).cast<float>();
  lower.triangularView<Eigen::Lower>().solveInPlace(cross);

  const Eigen::VectorXf whitened = model.whitened.cast<float>();
  std::vector<Prediction> predictions(points.size());
  for (Index j = 0; j < cross.cols(); ++j) {
    const Eigen::Vector2f trend = model.trend_of(*points[j]);
    const double variance =
        model.amplitude() + 1 + trend.cwiseAbs2().dot(trend_variances) - cross.col(j).squaredNorm();
    predictions[j] = {.mean = model.centre +
                              model.spread * (trend.dot(trend_slopes) + cross.col(j).dot(whitened)),
                      .deviation = model.spread * std::sqrt(std::max(variance, 1e-6))};
  }
  return predictions;
}

double expected_improvement(const Prediction& prediction, double best) {
  const double z = (prediction.mean - best) / prediction.deviation;
  const double density = std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  const double improvement = prediction.deviation * (z * std::erfc(-z / std::numbers::sqrt2) / 2 + density);
  return improvement > 0 ? improvement : 0;
}

} // namespace ridgeline::search
