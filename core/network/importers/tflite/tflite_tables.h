// A TFLite file's bytes, read through the code that flatc makes from tflite.fbs. Every table that it gives
// has passed FlatBuffers' verifier. A damaged file throws InputError.
#pragma once

#include <tflite_generated.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ridgeline::importers::models {

// A vector or a string that is absent from the file is null, and reads as empty.
class TfliteTables {
public:
  explicit TfliteTables(std::string bytes);

  [[nodiscard]] const tflite::Model& model() const { return *tflite::GetModel(bytes_.data()); }

  // An operator's options as a `Table`. If they are absent, every field has its default.
  template <typename Table>
  [[nodiscard]] const Table& options(const tflite::AnyTable* table) const {
    const auto* typed = reinterpret_cast<const Table*>(table);
    require(verifier().VerifyTable(typed));
    return *(typed != nullptr ? typed : static_cast<const Table*>(empty_table()));
  }

  template <typename Table>
  [[nodiscard]] std::vector<const Table*>
  tables(const flatbuffers::Vector<flatbuffers::Offset<Table>>* vector) {
    std::vector<const Table*> list(bytes(vector).size() / sizeof(flatbuffers::uoffset_t));
    for (std::size_t i = 0; i < list.size(); ++i) {
      list[i] = vector->Get(i);
    }
    return list;
  }

  // The verifier lets 64-bit numbers be misaligned, so they are copied as bytes.
  template <typename Wide, typename T>
  [[nodiscard]] std::vector<Wide> numbers(const flatbuffers::Vector<T>* vector) {
    const std::string_view items = bytes(vector);
    std::vector<T> list(items.size() / sizeof(T));
    items.copy(reinterpret_cast<char*>(list.data()), items.size());
    return {list.begin(), list.end()};
  }

  template <typename T>
  [[nodiscard]] std::string_view bytes(const flatbuffers::Vector<T>* vector) {
    return vector == nullptr ? std::string_view()
                             : file_bytes(vector->Data() - start(), vector->size() * sizeof(T));
  }

  // Any part of the file.
  [[nodiscard]] std::string_view file_bytes(std::uint64_t offset, std::uint64_t size);

private:
  static void require(bool holds);
  [[nodiscard]] static const void* empty_table();
  [[nodiscard]] const std::uint8_t* start() const {
    return reinterpret_cast<const std::uint8_t*>(bytes_.data());
  }
  [[nodiscard]] flatbuffers::Verifier verifier() const { return {start(), bytes_.size()}; }

  std::string bytes_;
  // Any number of tables may point to one long vector, so a small file could unpack to any size.
  std::size_t spare_bytes_;
};

} // namespace ridgeline::importers::models
