// What scipy.sparse.save_npz writes: a zip file of .npy arrays, whose names depend on the matrix's format.
#include "core/base/error.h"
#include "core/base/files/file.h"
#include "core/compiler/tensor/parser.h"
#include "core/task/npy.h"
#include "core/task/operators/sparse/sparse_file.h"
#include "core/task/operators/sparse/zip.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline {
namespace {

using Numbers = std::vector<std::int64_t>;

constexpr std::int64_t max_header_bytes = 1 << 16;

class NpzReader {
public:
  explicit NpzReader(const std::filesystem::path& path)
      : name_(path.string()), zip_(name_, read_file(path)) {}

  SparseFile read() {
    const std::string format = read_format();
    const Numbers shape = numbers("shape");
    if (shape.size() != 2 || std::ranges::min(shape) < 1 || std::ranges::max(shape) > tensor::max_extent) {
      fail(fmt::format("must hold a matrix with two sides, each from 1 to {}", tensor::max_extent));
    }
    file_ = {.rows = shape[0], .columns = shape[1]};
    if (format == "bsr") {
      read_block();
    }
    if (format == "coo") {
      read_coordinates();
    } else if (format == "csr" || format == "csc" || format == "bsr") {
      read_compressed(format == "csc");
    } else {
      fail(fmt::format("is in the format '{}'; save the matrix's tocsr() or tobsr()", format));
    }
    return std::move(file_);
  }

private:
  [[noreturn]] void fail(const std::string& cause) const { throw InputError(name_ + " " + cause); }

  [[nodiscard]] NpyHeader header(const std::string& array) const {
    if (!zip_.has(array + ".npy")) {
      fail(fmt::format("has no array '{}'; scipy.sparse.save_npz writes the file that is wanted", array));
    }
    return read_npy_header(zip_.unpack(array + ".npy", max_header_bytes),
                           fmt::format("{}: {}", name_, array));
  }

  [[nodiscard]] Numbers numbers(const std::string& array) const {
    const NpyHeader found = header(array);
    if (!found.type || *to_string(*found.type) == 'f' || found.is_fortran) {
      fail(fmt::format("must have little-endian whole numbers, in C order, in '{}'", array));
    }
    if (found.count > 2 * max_sparse_entries) {
      fail(fmt::format("has more than {} entries", max_sparse_entries));
    }
    const std::int64_t size = size_of(*found.type);
    const std::string bytes = zip_.unpack(array + ".npy", found.bytes + found.count * size);
    if (std::ssize(bytes) < found.bytes + found.count * size) {
      fail(fmt::format("is cut short in '{}'", array));
    }
    Numbers result;
    for (std::int64_t i = 0; i < found.count; ++i) {
      result.push_back(
          static_cast<std::int64_t>(std::min(load(*found.type, &bytes[found.bytes + i * size]), 0x1p62L)));
    }
    return result;
  }

  // It is a string of bytes, or in old files of wide characters.
  [[nodiscard]] std::string read_format() const {
    const std::int64_t start = header("format").bytes;
    std::string format = zip_.unpack("format.npy", start + 64).substr(start);
    std::erase_if(format, [](char c) { return c < 'a' || c > 'z'; });
    return format;
  }

  void read_block() {
    const Numbers shape = header("data").shape;
    if (shape.size() != 3 || shape[1] == 0 || shape[2] == 0 || file_.rows % shape[1] != 0 ||
        file_.columns % shape[2] != 0) {
      fail("has blocks that do not divide its matrix");
    }
    file_.block_rows = shape[1];
    file_.block_columns = shape[2];
  }

  // In blocks.
  void add(std::int64_t row, std::int64_t column) {
    if (row < 0 || column < 0 || row >= file_.rows / file_.block_rows ||
        column >= file_.columns / file_.block_columns) {
      fail(fmt::format("has an entry at ({}, {}), outside its {}×{} matrix", row, column, file_.rows,
                       file_.columns));
    }
    file_.corners.emplace_back(row * file_.block_rows, column * file_.block_columns);
  }

  void read_coordinates() {
    const bool are_joined = zip_.has("coords.npy");
    Numbers rows = numbers(are_joined ? "coords" : "row");
    const Numbers columns =
        are_joined ? Numbers(rows.begin() + std::ssize(rows) / 2, rows.end()) : numbers("col");
    if (rows.size() != (are_joined ? 2 : 1) * columns.size()) {
      fail("has not as many rows as columns for its entries");
    }
    for (std::size_t i = 0; i < columns.size(); ++i) {
      add(rows[i], columns[i]);
    }
  }

  void read_compressed(bool by_columns) {
    const Numbers starts = numbers("indptr");
    const Numbers places = numbers("indices");
    const std::int64_t lines = by_columns ? file_.columns : file_.rows / file_.block_rows;
    if (std::ssize(starts) != lines + 1 || starts.front() != 0 || starts.back() > std::ssize(places) ||
        !std::ranges::is_sorted(starts)) {
      fail("has an 'indptr' that does not fit its shape and 'indices'");
    }
    for (std::int64_t line = 0; line < lines; ++line) {
      for (std::int64_t i = starts[line]; i < starts[line + 1]; ++i) {
        by_columns ? add(places[i], line) : add(line, places[i]);
      }
    }
  }

  std::string name_;
  Zip zip_;
  SparseFile file_;
};

} // namespace

SparseFile read_scipy_npz(const std::filesystem::path& path) {
  return NpzReader(path).read();
}

} // namespace ridgeline
