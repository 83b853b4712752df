// Reads FlatBuffers tables by field number, with no generated code. Each read is verified as it is made, and
// throws InputError if the file is damaged there.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace flatbuffers {
class Table;
}

namespace ridgeline::importers::models {

// One that is absent from the file has every field at its default. Copies share the file's bytes.
class FlatTable {
public:
  FlatTable() = default;
  [[nodiscard]] static FlatTable root_of(std::string bytes);

  explicit operator bool() const { return table_ != nullptr; }

  template <typename T>
  [[nodiscard]] T number(int field, T usual = {}) const {
    if (const void* at = address(field, sizeof usual)) {
      std::memcpy(&usual, at, sizeof usual);
    }
    return usual;
  }

  template <typename T, typename Wide = T>
  [[nodiscard]] std::vector<Wide> numbers(int field) const {
    const std::string_view bytes = items(field, sizeof(T));
    std::vector<T> list(bytes.size() / sizeof(T));
    bytes.copy(reinterpret_cast<char*>(list.data()), bytes.size());
    return {list.begin(), list.end()};
  }

  // A string, or a vector of bytes.
  [[nodiscard]] std::string_view bytes(int field) const { return items(field, 1); }
  [[nodiscard]] FlatTable table(int field) const;
  [[nodiscard]] std::vector<FlatTable> tables(int field) const;
  // Any part of the file.
  [[nodiscard]] std::string_view file_bytes(std::uint64_t offset, std::uint64_t size) const;

private:
  struct File;

  // The table that the offset at `at` leads to.
  FlatTable(std::shared_ptr<File> file, const void* at);

  [[nodiscard]] const void* address(int field, std::size_t size) const;
  [[nodiscard]] std::string_view items(int field, std::size_t item_size) const;

  std::shared_ptr<File> file_;
  const flatbuffers::Table* table_ = nullptr;
};

} // namespace ridgeline::importers::models
