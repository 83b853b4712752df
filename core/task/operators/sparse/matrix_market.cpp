// The Matrix Market exchange format: a banner, comments, the sizes, and then a line for each entry.
#include "core/base/error.h"
#include "core/base/files/byte_stream.h"
#include "core/base/text.h"
#include "core/compiler/tensor/parser.h"
#include "core/task/operators/sparse/sparse_file.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t max_line_bytes = 1 << 16;

class MatrixMarketReader {
public:
  explicit MatrixMarketReader(const std::filesystem::path& path) : stream_(path) {}

  SparseFile read() {
    read_banner();
    const Words sizes = next_data();
    if (sizes.size() != 3) {
      fail("expected the counts of rows, columns and entries");
    }
    SparseFile file{.rows = number(sizes[0], "the count of rows", 1, tensor::max_extent),
                    .columns = number(sizes[1], "the count of columns", 1, tensor::max_extent)};
    const std::int64_t count = number(sizes[2], "the count of entries", 0, max_sparse_entries);
    if (is_mirrored_ && file.rows != file.columns) {
      fail("a matrix with a symmetry must be square");
    }
    for (std::int64_t i = 0; i < count; ++i) {
      const Words entry = next_data();
      if (entry.size() != 2 + values_) {
        fail(entry.empty() ? fmt::format("the file ends after {} of its {} entries", i, count)
                           : fmt::format("expected {} numbers, but found {}", 2 + values_, entry.size()));
      }
      const std::int64_t row = number(entry[0], "a row", 1, file.rows) - 1;
      const std::int64_t column = number(entry[1], "a column", 1, file.columns) - 1;
      file.corners.emplace_back(row, column);
      if (is_mirrored_) {
        file.corners.emplace_back(column, row);
      }
    }
    if (!next_data().empty()) {
      fail(fmt::format("there are more entries than the {} that the file announces", count));
    }
    return file;
  }

private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(fmt::format("{}, line {}: {}", stream_.path().string(), line_, cause));
  }

  [[nodiscard]] std::int64_t number(const std::string& word, const char* what, std::int64_t minimum,
                                    std::int64_t maximum) const {
    const std::optional<std::int64_t> value = parse_integer(word);
    if (!value || *value < minimum || *value > maximum) {
      fail(fmt::format("{} must be a whole number from {} to {}, not '{}'", what, minimum, maximum,
                       word.substr(0, 40)));
    }
    return *value;
  }

  // Takes the rest of the line. Gives it in small letters, and cut short if it is long.
  std::string take_line() {
    ++line_;
    std::string text;
    for (int c = stream_.peek(); c != ByteStream::end; c = stream_.peek()) {
      stream_.advance();
      if (c == '\n' || c == '\r') {
        if (c == '\r' && stream_.peek() == '\n') {
          stream_.advance();
        }
        break;
      }
      if (text.size() < max_line_bytes) {
        text += static_cast<char>(c == '\t' ? ' ' : c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
      }
    }
    return text;
  }

  static Words words_of(std::string_view line) {
    Words words = split(line, ' ');
    std::erase(words, "");
    return words;
  }

  // The next line that is neither blank nor a comment. Empty at the end.
  Words next_data() {
    while (stream_.peek() != ByteStream::end) {
      if (Words words = words_of(take_line()); !words.empty() && !words.front().starts_with('%')) {
        return words;
      }
    }
    return {};
  }

  void read_banner() {
    const std::string line = take_line();
    const Words banner = words_of(std::string_view(line).substr(line.starts_with("\xef\xbb\xbf") ? 3 : 0));
    if (banner.empty() || banner[0] != "%%matrixmarket") {
      throw InputError(stream_.path().string() +
                       " is neither a SciPy .npz file nor text that starts with %%MatrixMarket");
    }
    if (banner.size() != 5 || banner[1] != "matrix") {
      fail("expected a banner such as: %%MatrixMarket matrix coordinate real general");
    }
    if (banner[2] != "coordinate") {
      fail(fmt::format(
          "the format is '{}', but only 'coordinate' has a pattern; for a dense matrix, tune dense",
          banner[2]));
    }
    const auto check = [&](const char* kind, const std::string& word, const Words& known) {
      if (std::ranges::count(known, word) == 0) {
        fail(unknown_name(kind, word, known));
      }
    };
    check("field", banner[3], {"real", "double", "integer", "unsigned-integer", "complex", "pattern"});
    check("symmetry", banner[4], {"general", "symmetric", "skew-symmetric", "hermitian"});
    values_ = banner[3] == "pattern" ? 0 : banner[3] == "complex" ? 2 : 1;
    is_mirrored_ = banner[4] != "general";
  }

  ByteStream stream_;
  std::int64_t line_ = 0;
  std::size_t values_ = 1; // In an entry.
  bool is_mirrored_ = false;
};

} // namespace

SparseFile read_matrix_market(const std::filesystem::path& path) {
  return MatrixMarketReader(path).read();
}

} // namespace ridgeline
