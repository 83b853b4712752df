#include "tests/core/compiler/codegen/amx_emulator.h"

#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ucontext.h>

namespace ridgeline::testing {
namespace {

#ifdef __x86_64__

struct Matrix {
  int rows = 0; // 0 until it is configured.
  int words = 0;
  std::array<std::array<std::uint32_t, 16>, 16> data{};
};

thread_local std::array<Matrix, 8> matrices;

void require(bool holds, const char* rule) {
  if (!holds) {
    std::fprintf(stderr, "AMX fault: %s\n", rule);
    std::abort();
  }
}

Matrix& configured(int number) {
  require(number < 8 && matrices[number].rows > 0, "a tile must be configured");
  return matrices[number];
}

void configure(const std::uint8_t* bytes) {
  std::array<std::uint8_t, 64> allowed{1};
  for (int i = 0; i < 8; ++i) {
    const int row_bytes = allowed[16 + 2 * i] = bytes[16 + 2 * i];
    const int rows = allowed[48 + i] = bytes[48 + i];
    require(rows <= 16 && row_bytes <= 64 && row_bytes % 4 == 0 && (rows == 0) == (row_bytes == 0),
            "a shape");
    matrices[i] = {rows, row_bytes / 4};
  }
  require(std::memcmp(bytes, allowed.data(), 64) == 0, "palette 1, and reserved bytes zero");
}

std::uint32_t add_bf16(std::uint32_t sum, std::uint32_t a, std::uint32_t b) {
  const auto real = [](std::uint32_t bits) { return std::bit_cast<float>(bits); };
  return std::bit_cast<std::uint32_t>(real(sum) + real(a << 16) * real(b << 16) +
                                      real(a & 0xffff0000) * real(b & 0xffff0000));
}

std::uint32_t add_bytes(std::uint32_t sum, std::uint32_t unsigned_bytes, std::uint32_t signed_bytes) {
  for (int shift = 0; shift < 32; shift += 8) {
    sum += (unsigned_bytes >> shift & 0xff) * static_cast<std::int8_t>(signed_bytes >> shift);
  }
  return sum;
}

template <typename Add>
void multiply(Matrix& c, const Matrix& a, const Matrix& b, Add add) {
  require(&c != &a && &c != &b && &a != &b, "three different tiles");
  require(c.rows == a.rows && c.words == b.words && a.words == b.rows, "shapes that agree");
  for (int m = 0; m < c.rows; ++m) {
    for (int k = 0; k < a.words; ++k) {
      for (int n = 0; n < c.words; ++n) {
        c.data[m][n] = add(c.data[m][n], a.data[m][k], b.data[k][n]);
      }
    }
  }
}

// A tile's rows lie `index` apart. Any other operand is at `base + index`.
struct Address {
  greg_t base = 0;
  greg_t index = 0;
};

// Moves `at` past the ModRM byte and what follows it.
Address read_address(const std::uint8_t*& at, int vex, const greg_t* registers) {
  constexpr std::array order{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                             REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
  const int mode = *at >> 6;
  int base = *at++ & 7;
  if (mode == 3) {
    return {};
  }
  Address address;
  const bool has_sib = base == 4;
  if (has_sib) {
    const int index = (*at >> 3 & 7) | (~vex >> 3 & 8);
    address.index = index == 4 ? 0 : registers[order[index]] * (1 << (*at >> 6));
    base = *at++ & 7;
  }
  const bool has_base = mode != 0 || base != 5;
  std::int32_t offset = 0;
  if (mode == 1) {
    offset = (*at++ ^ 0x80) - 0x80;
  } else if (mode == 2 || !has_base) {
    std::memcpy(&offset, at, 4);
    at += 4;
  }
  address.base = offset + (has_base  ? registers[order[base | (~vex >> 2 & 8)]]
                           : has_sib ? 0
                                     : std::bit_cast<greg_t>(at));
  return address;
}

void emulate(int /*signal*/, siginfo_t* /*info*/, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const auto* code = std::bit_cast<const std::uint8_t*>(registers[REG_RIP]);
  require(code[0] == 0xc4 && (code[1] & 0x1f) == 2, "an instruction of AMX");
  const int first = code[4] >> 3 & 7;
  const int second = code[4] & 7;
  const int third = ~code[2] >> 3 & 15;
  const std::uint8_t* next = code + 4;
  const Address address = read_address(next, code[1], registers);
  const auto row = [&](int i) { return std::bit_cast<std::uint8_t*>(address.base + i * address.index); };
  // The opcode, and then its prefix: none, 66, F3 or F2.
  switch (const int operation = code[3] << 4 | (code[2] & 3)) {
  case 0x490:
    code[4] == 0xc0 ? void(matrices = {}) : configure(row(1));
    break;
  case 0x493:
    configured(first).data = {};
    break;
  case 0x4b2:
  case 0x4b3:
    for (int i = 0; i < configured(first).rows; ++i) {
      void* own = matrices[first].data[i].data();
      const bool loads = operation == 0x4b3;
      std::memcpy(loads ? own : row(i), loads ? row(i) : own, sizeof(std::uint32_t) * matrices[first].words);
    }
    break;
  case 0x5c2:
    multiply(configured(first), configured(second), configured(third), add_bf16);
    break;
  case 0x5e1:
    multiply(configured(first), configured(second), configured(third), add_bytes);
    break;
  case 0x5e2:
    multiply(configured(first), configured(second), configured(third),
             [](std::uint32_t sum, std::uint32_t a, std::uint32_t b) { return add_bytes(sum, b, a); });
    break;
  default:
    require(false, "a known instruction");
  }
  registers[REG_RIP] = std::bit_cast<greg_t>(next);
}

#else

void emulate(int /*signal*/, siginfo_t* /*info*/, void* /*context*/) {
  std::abort();
}

#endif

} // namespace

AmxEmulator::AmxEmulator() {
  struct sigaction action{};
  action.sa_sigaction = emulate;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGILL, &action, &before_);
}

AmxEmulator::~AmxEmulator() {
  sigaction(SIGILL, &before_, nullptr);
}

} // namespace ridgeline::testing
