#include "core/network/importers/tflite/flat_table.h"

#include "core/base/error.h"

#include <flatbuffers/flatbuffers.h>

namespace ridgeline::importers::models {
namespace {

void require(bool holds) {
  if (!holds) {
    throw InputError("this TFLite model is cut short or damaged; copy or convert it again");
  }
}

} // namespace

struct FlatTable::File {
  explicit File(std::string content)
      : bytes(std::move(content)), start(reinterpret_cast<const std::uint8_t*>(bytes.data())),
        verifier(start, bytes.size()), spare_bytes(16 * bytes.size()) {}

  // Where the offset at `at` leads.
  [[nodiscard]] const std::uint8_t* follow(const void* at) const {
    const auto* from = static_cast<const std::uint8_t*>(at);
    const flatbuffers::uoffset_t offset = verifier.VerifyOffset(from - start);
    require(offset != 0);
    return from + offset;
  }

  void spend(std::size_t size) {
    require(size <= spare_bytes);
    spare_bytes -= size;
  }

  std::string bytes;
  const std::uint8_t* start;
  flatbuffers::Verifier verifier;
  // Any number of tables may point to one long vector, so a small file could unpack to any size.
  std::size_t spare_bytes;
};

FlatTable FlatTable::root_of(std::string bytes) {
  require(bytes.size() < FLATBUFFERS_MAX_BUFFER_SIZE);
  const auto file = std::make_shared<File>(std::move(bytes));
  return {file, file->start};
}

FlatTable::FlatTable(std::shared_ptr<File> file, const void* at)
    : file_(std::move(file)), table_(reinterpret_cast<const flatbuffers::Table*>(file_->follow(at))) {
  require(table_->VerifyTableStart(file_->verifier) && file_->verifier.EndTable());
}

const void* FlatTable::address(int field, std::size_t size) const {
  const auto slot = flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(field));
  const std::uint8_t* at = table_ == nullptr ? nullptr : table_->GetAddressOf(slot);
  require(at == nullptr || file_->verifier.VerifyFromPointer(at, size));
  return at;
}

std::string_view FlatTable::items(int field, std::size_t item_size) const {
  const void* at = address(field, sizeof(flatbuffers::uoffset_t));
  if (at == nullptr) {
    return {};
  }
  const std::uint8_t* vector = file_->follow(at);
  require(file_->verifier.VerifyVectorOrString(vector, item_size));
  const std::size_t size = flatbuffers::ReadScalar<flatbuffers::uoffset_t>(vector) * item_size;
  return file_bytes(vector - file_->start + sizeof(flatbuffers::uoffset_t), size);
}

FlatTable FlatTable::table(int field) const {
  const void* at = address(field, sizeof(flatbuffers::uoffset_t));
  return at == nullptr ? FlatTable() : FlatTable(file_, at);
}

std::vector<FlatTable> FlatTable::tables(int field) const {
  const std::string_view offsets = items(field, sizeof(flatbuffers::uoffset_t));
  std::vector<FlatTable> list;
  for (std::size_t at = 0; at < offsets.size(); at += sizeof(flatbuffers::uoffset_t)) {
    list.push_back({file_, offsets.data() + at});
  }
  return list;
}

std::string_view FlatTable::file_bytes(std::uint64_t offset, std::uint64_t size) const {
  require(offset <= file_->bytes.size() && size <= file_->bytes.size() - offset);
  file_->spend(size);
  return std::string_view(file_->bytes).substr(offset, size);
}

} // namespace ridgeline::importers::models
