#include "src/image/projection.h"

#include <cmath>

#include "src/base/core/portable_math.h"

// Eigen's vector code fuses multiplications on some processors, which would change a batch's bytes.
// Under another name, a host program's own instances of its templates cannot replace these.
#define EIGEN_DONT_VECTORIZE
#define Eigen HeadraceEigen  // NOLINT(readability-identifier-naming)
#include <Eigen/LU>

namespace headrace::detail {
namespace {

using Eigen::Matrix3d;

Matrix3d matrix_of(const Projection& projection) {
  const auto& [x, y, divisor] = projection;
  return Matrix3d{{x.per_x, x.per_y, x.offset},
                  {y.per_x, y.per_y, y.offset},
                  {divisor.per_x, divisor.per_y, divisor.offset}};
}

Projection projection_of(const Matrix3d& matrix) {
  const auto term = [&](int row) {
    return Projection::Term{matrix(row, 0), matrix(row, 1), matrix(row, 2)};
  };
  return {term(0), term(1), term(2)};
}

Matrix3d shift_by(double right, double down) {
  return matrix_of({{1, 0, right}, {0, 1, down}});
}

double tangent_of(double angle) {
  const portable::Direction direction = portable::direction(angle);
  return direction.sine / direction.cosine;
}

/// Takes the three axes and their sum to the four corners.
Matrix3d basis_of(const Corners& corners) {
  const auto& [first, second, third, fourth] = corners;
  const Matrix3d three{{first.x, second.x, third.x}, {first.y, second.y, third.y}, {1, 1, 1}};
  const Eigen::Vector3d weights = three.inverse() * Eigen::Vector3d(fourth.x, fourth.y, 1);
  return three * weights.asDiagonal();
}

}  // namespace

Projection Projection::inverse() const {
  return projection_of(matrix_of(*this).inverse());
}

Projection rotation(Size image, double angle) {
  // Each rounding is one of Pillow's, and can decide a pixel.
  const auto to_15_places = [](double value) { return std::round(value * 1e15) / 1e15; };
  const portable::Direction direction = portable::direction(angle);
  const double cosine = to_15_places(direction.cosine);
  const double sine = to_15_places(direction.sine);
  const Point centre{image.width / 2.0, image.height / 2.0};
  Projection turn{{cosine, -sine, 0}, {sine, cosine, 0}};
  turn.x.offset = turn.x.at({-centre.x, -centre.y}) + centre.x;
  turn.y.offset = turn.y.at({-centre.x, -centre.y}) + centre.y;
  return turn;
}

Projection affine(Size image, const AffineParts& parts) {
  const auto [cosine, sine] = portable::direction(parts.angle);
  const Point centre{image.width / 2.0, image.height / 2.0};
  // Each factor undoes one part. Inverting their product would leave a whole shift inexact.
  const Matrix3d shear_x = matrix_of({{1, tangent_of(parts.shear.x), 0}, {0, 1, 0}});
  const Matrix3d shear_y = matrix_of({{1, 0, 0}, {tangent_of(parts.shear.y), 1, 0}});
  const Matrix3d scale = matrix_of({{1 / parts.scale, 0, 0}, {0, 1 / parts.scale, 0}});
  const Matrix3d turn = matrix_of({{cosine, sine, 0}, {-sine, cosine, 0}});
  const Matrix3d shift = shift_by(-centre.x - parts.shift.x, -centre.y - parts.shift.y);
  return projection_of(shift_by(centre.x, centre.y) * (shear_x * shear_y * scale * turn * shift));
}

bool is_convex(const Corners& corners) {
  for (std::size_t corner = 0; corner < corners.size(); ++corner) {
    const Point here = corners[corner];
    const Point next = corners[(corner + 1) % 4];
    const Point last = corners[(corner + 3) % 4];
    if ((next.x - here.x) * (last.y - here.y) <= (next.y - here.y) * (last.x - here.x))
      return false;
  }
  return true;
}

Projection perspective(const Corners& from, const Corners& to) {
  return projection_of(basis_of(from) * basis_of(to).inverse());
}

}  // namespace headrace::detail

#undef Eigen
