#include "core/network/importers/tflite/tflite_tables.h"

#include "core/base/error.h"

#include <array>

namespace ridgeline::importers::models {

TfliteTables::TfliteTables(std::string bytes) : bytes_(std::move(bytes)), spare_bytes_(16 * bytes_.size()) {
  require(bytes_.size() < FLATBUFFERS_MAX_BUFFER_SIZE && verifier().VerifyBuffer<tflite::Model>(nullptr));
}

void TfliteTables::require(bool holds) {
  if (!holds) {
    throw InputError("this TFLite model is cut short or damaged; copy or convert it again");
  }
}

const void* TfliteTables::empty_table() {
  // A vtable of 4 bytes with no fields, and then a table that points 4 bytes back to it.
  static constexpr std::array<std::uint32_t, 2> words{0x00040004, 4};
  return &words[1];
}

std::string_view TfliteTables::file_bytes(std::uint64_t offset, std::uint64_t size) {
  require(offset <= bytes_.size() && size <= bytes_.size() - offset && size <= spare_bytes_);
  spare_bytes_ -= size;
  return std::string_view(bytes_).substr(offset, size);
}

} // namespace ridgeline::importers::models
