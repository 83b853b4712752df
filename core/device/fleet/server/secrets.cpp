#include "core/device/fleet/server/secrets.h"

#include "core/base/error.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include <array>
#include <functional>
#include <memory>

namespace ridgeline::fleet {
namespace {

constexpr long year_s = 365L * 86400;

void require(bool holds) {
  if (!holds) {
    const char* cause = ERR_reason_error_string(ERR_get_error());
    throw WorkError(fmt::format("OpenSSL cannot make the fleet's secrets: {}",
                                cause == nullptr ? "no cause given" : cause));
  }
}

template <typename T, typename Free>
std::unique_ptr<T, Free> own(T* handle, Free free) {
  require(handle != nullptr);
  return {handle, free};
}

std::string text_of(const std::function<int(BIO*)>& write) {
  const auto memory = own(BIO_new(BIO_s_mem()), BIO_free);
  require(write(memory.get()) == 1);
  char* data = nullptr;
  const long size = BIO_get_mem_data(memory.get(), &data);
  return {data, static_cast<std::size_t>(size)};
}

} // namespace

Certificate make_certificate(const std::string& name) {
  const auto key = own(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  const auto owner = own(X509_new(), X509_free);
  X509* certificate = owner.get();
  X509_NAME* subject = X509_get_subject_name(certificate);
  const auto names = own(X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, ("DNS:" + name).c_str()),
                         X509_EXTENSION_free);
  // A board with no battery may think that it is 1970.
  require(X509_set_version(certificate, X509_VERSION_3) == 1 &&
          ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) == 1 &&
          ASN1_TIME_set(X509_getm_notBefore(certificate), 0) != nullptr &&
          X509_gmtime_adj(X509_getm_notAfter(certificate), 20 * year_s) != nullptr &&
          X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC,
                                     reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0) == 1 &&
          X509_set_issuer_name(certificate, subject) == 1 && X509_set_pubkey(certificate, key.get()) == 1 &&
          X509_add_ext(certificate, names.get(), -1) == 1 &&
          X509_sign(certificate, key.get(), EVP_sha256()) > 0);
  return {text_of([&](BIO* to) { return PEM_write_bio_X509(to, certificate); }), text_of([&](BIO* to) {
            return PEM_write_bio_PrivateKey(to, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

std::string make_password() {
  std::array<unsigned char, 32> bytes{};
  require(RAND_priv_bytes(bytes.data(), bytes.size()) == 1);
  std::string text;
  for (const unsigned char byte : bytes) {
    text += fmt::format("{:02x}", byte);
  }
  return text;
}

} // namespace ridgeline::fleet
