#include "core/device/fleet/link/objects.h"

#include "core/base/units.h"
#include "core/device/fleet/link/handles.h"
#include "core/device/fleet/link/protocol.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <openssl/evp.h>

#include <istream>

namespace ridgeline::fleet {
namespace {

constexpr std::size_t chunk_bytes = 512 << 10;

class Digest {
public:
  Digest() { EVP_DigestInit_ex(state_.get(), EVP_sha256(), nullptr); }

  void add(std::string_view bytes) { EVP_DigestUpdate(state_.get(), bytes.data(), bytes.size()); }

  std::string finish() {
    std::string bytes(32, 0);
    EVP_DigestFinal_ex(state_.get(), reinterpret_cast<unsigned char*>(bytes.data()), nullptr);
    return bytes;
  }

private:
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> state_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

std::string hexadecimal(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) {
    text += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  }
  return text;
}

std::string base64_url(std::string_view bytes) {
  std::string text(bytes.size() / 3 * 4 + 5, 0);
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(bytes.data()),
                              static_cast<int>(bytes.size())));
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

std::string description_subject(const std::string& name) {
  return objects_prefix + ("M." + base64_url(name));
}

bool read_message(Connection& connection, OwnedMessage& message, jsDirectGetMsgOptions which) {
  const natsStatus status =
      js_DirectGetMsg(message.out(), connection.handles().jet_stream.get(), objects_stream, nullptr, &which);
  require(status == NATS_NOT_FOUND ? NATS_OK : status, "read from the fleet's object store");
  return status == NATS_OK;
}

void store(Connection& connection, const std::string& subject, std::string_view data, bool replaces) {
  OwnedMessage message;
  natsStatus status =
      natsMsg_Create(message.out(), subject.c_str(), nullptr, data.data(), static_cast<int>(data.size()));
  status = status == NATS_OK && replaces ? natsMsgHeader_Set(message.get(), JSMsgRollup, JSMsgRollupSubject)
                                         : status;
  require(status == NATS_OK
              ? js_PublishMsg(nullptr, connection.handles().jet_stream.get(), message.get(), nullptr, nullptr)
              : status,
          "write to the fleet's object store");
}

// From the start.
void for_each_chunk(std::istream& content, const std::function<void(std::string_view)>& take) {
  content.clear();
  content.seekg(0);
  std::string chunk(chunk_bytes, 0);
  while (content.read(chunk.data(), chunk_bytes).gcount() > 0) {
    take(std::string_view(chunk).substr(0, content.gcount()));
  }
  if (!content.eof()) {
    throw WorkError("it cannot be read");
  }
}

} // namespace

std::string object_name(std::istream& content) {
  Digest digest;
  std::int64_t size = 0;
  for_each_chunk(content, [&](std::string_view chunk) {
    digest.add(chunk);
    if ((size += std::ssize(chunk)) > max_object_bytes) {
      throw WorkError("it is over a fleet's limit of " + format_bytes(max_object_bytes));
    }
  });
  return hexadecimal(digest.finish());
}

void put_object(Connection& connection, const std::string& name, std::istream& content, bool again) {
  const std::string subject = description_subject(name);
  if (OwnedMessage found; !again && read_message(connection, found, {.LastBySubject = subject.c_str()})) {
    return;
  }
  const std::string id = new_token();
  Digest digest;
  std::int64_t size = 0;
  std::int64_t chunks = 0;
  for_each_chunk(content, [&](std::string_view chunk) {
    store(connection, objects_prefix + ("C." + id), chunk, false);
    digest.add(chunk);
    size += std::ssize(chunk);
    ++chunks;
  });
  const nlohmann::json description{{"name", name},     {"bucket", "ridgeline"},
                                   {"nuid", id},       {"size", size},
                                   {"chunks", chunks}, {"digest", "SHA-256=" + base64_url(digest.finish())}};
  store(connection, subject, description.dump(), true);
}

bool get_object(Connection& connection, const std::string& name, std::ostream& content) {
  OwnedMessage found;
  if (!is_token(name) ||
      !read_message(connection, found, {.LastBySubject = description_subject(name).c_str()})) {
    return false;
  }
  std::string subject;
  std::int64_t size = 0;
  try {
    const auto description = nlohmann::json::parse(data_of(found.get()));
    subject = objects_prefix + ("C." + description.at("nuid").get<std::string>());
    size = std::min(description.at("size").get<std::int64_t>(), max_object_bytes);
  } catch (const nlohmann::json::exception&) {
    return false;
  }
  Digest digest;
  for (std::uint64_t next = 1; size > 0;) {
    OwnedMessage chunk;
    if (!read_message(connection, chunk, {.Sequence = next, .NextBySubject = subject.c_str()})) {
      return false;
    }
    const std::string_view data = data_of(chunk.get());
    digest.add(data);
    content << data;
    size -= std::ssize(data);
    next = natsMsg_GetSequence(chunk.get()) + 1;
  }
  return hexadecimal(digest.finish()) == name;
}

} // namespace ridgeline::fleet
