// The layers of a transformer that are more than one product: attention, norms, rotary embedding and the
// gated MLP.
#include "core/base/text.h"
#include "core/task/keys.h"
#include "core/task/operators/operators.h"

#include <fmt/core.h>

#include <cmath>

namespace ridgeline::operators {
namespace {

// For a key whose default is the name of another key, and stands for that key's size.
std::int64_t read_size_or(Keys& keys, const std::string& key, const std::string& other) {
  const std::int64_t others = read_size(keys, other);
  const std::int64_t size = keys[key] == other ? others : read_size(keys, key);
  keys[key] = size == others ? other : keys[key];
  return size;
}

std::string real_literal(double value) {
  return fmt::format("{:#}", value);
}

// Gives it as a real literal of the language. f32 must hold it.
std::string read_real(Keys& keys, const std::string& key, double minimum) {
  constexpr double maximum = 1e30;
  const std::optional<double> value = parse_real(trim(keys[key]));
  if (!value || !(*value >= minimum && *value <= maximum)) {
    throw InputError(
        fmt::format("{} must be a number from {} to {}, not '{}'", key, minimum, maximum, keys[key]));
  }
  keys[key] = fmt::format("{}", std::abs(*value));
  return real_literal(std::abs(*value));
}

Expansion expand_attention(Keys& keys) {
  require_reals(keys, "attention");
  const std::int64_t heads = read_size(keys, "h");
  const std::int64_t kv_heads = read_size_or(keys, "kv_heads", "h");
  const std::int64_t queries = read_size(keys, "s");
  const std::int64_t key_count = read_size_or(keys, "t", "s");
  const std::int64_t width = read_size(keys, "d");
  const bool is_causal = keys["causal"] == "1";
  if (heads % kv_heads != 0) {
    throw InputError(fmt::format("kv_heads={} must divide h={}", kv_heads, heads));
  }
  if (is_causal && key_count < queries) {
    throw InputError(
        fmt::format("causal=1 lines the last query up with the last key, so with s={} and t={} the "
                    "first query would see no key; t must be at least s",
                    queries, key_count));
  }
  Expansion result;
  const std::int64_t batch = read_size(keys, "b");
  // Each head g of K and V serves the heads r of one group of Q.
  result.source.extents = {{"b", batch},   {"g", kv_heads},  {"r", heads / kv_heads},
                           {"s", queries}, {"t", key_count}, {"d", width}};
  result.sizes =
      fmt::format("{}{}×{}×{}{}{}{}", batch > 1 ? fmt::format("{} of ", batch) : "", heads, queries, width,
                  key_count != queries ? fmt::format(" on {} keys", key_count) : "",
                  kv_heads != heads ? fmt::format(" kv_heads={}", kv_heads) : "", is_causal ? " causal" : "");
  std::string score = "Dot[b,g,r,s,t] * " + (keys["scale"] == no_value
                                                 ? real_literal(1 / std::sqrt(static_cast<double>(width)))
                                                 : read_real(keys, "scale", 1e-30));
  // A single query sees every key.
  if (is_causal && queries > 1) {
    score = fmt::format("select(t <= s + {}, {}, -inf)", key_count - queries, score);
  }
  result.source.text = fmt::format(
      "Dot[b,g,r,s,t] += Q[b,{0}*g+r,s,d] * K[b,g,t,d]; Score[b,g,r,s,t] = {1}; "
      "Top[b,g,r,s] max= Score[b,g,r,s,t]; Power[b,g,r,s,t] = exp(Score[b,g,r,s,t] - Top[b,g,r,s]); "
      "Sum[b,g,r,s] += Power[b,g,r,s,t]; Share[b,g,r,s] = 1 / Sum[b,g,r,s]; "
      "Mix[b,g,r,s,d] += Power[b,g,r,s,t] * V[b,g,t,d]; O[b,{0}*g+r,s,d] = Mix[b,g,r,s,d] * Share[b,g,r,s]",
      heads / kv_heads, score);
  return result;
}

// A layer norm is an RMS norm of each row less its mean, with a bias.
Expansion expand_norm(Keys& keys, bool is_centred) {
  require_reals(keys, is_centred ? "layernorm" : "rmsnorm");
  Expansion result = plain_sizes(keys, {"m", "n"});
  tensor::Source& source = result.source;
  const std::int64_t length = source.extents["n"];
  const std::vector<std::int64_t> rows{source.extents["m"], length};
  const auto add_input = [&](const std::string& name, const std::vector<std::int64_t>& shape) {
    source.input_order.push_back(name);
    source.shapes[name] = shape;
  };
  add_input("X", rows);
  add_input("Gain", {length});
  if (is_centred) {
    add_input("Bias", {length});
  }
  std::string x = "X[m,n]";
  if (keys["residual"] == "1") {
    add_input("Residual", rows);
    x = "(X[m,n] + Residual[m,n])";
  }
  if (is_centred) {
    // The mean is taken of the differences from the row's first element. With a large offset, the rounding of
    // a plain mean would pass for variance, and a constant row would not give zeros.
    source.text = fmt::format("First[m] = {0}; Sum[m] += {1} - First[m]; Mean[m] = Sum[m] / {2}; ",
                              keys["residual"] == "1" ? "X[m,0] + Residual[m,0]" : "X[m,0]", x, length);
    x = fmt::format("({} - First[m] - Mean[m])", x);
  }
  source.text += fmt::format("Squares[m] += {0} * {0}; Scale[m] = 1 / sqrt(Squares[m] / {1} + {2}); Y[m,n] = "
                             "{0} * Scale[m] * Gain[n]{3}",
                             x, length, read_real(keys, "eps", 0), is_centred ? " + Bias[n]" : "");
  return result;
}

std::vector<Key> norm_keys(const char* eps) {
  return {size_key("m", "Rows", "197"),
          size_key("n", "The length of a row", "768"),
          {.name = "eps", .help = "Added under the square root", .fallback = eps},
          switch_key("residual", "Add a last input to X first")};
}

// Pair j is turned by the angle of Cos[s,j] and Sin[s,j]. `p` is 0 for its first element and 1 for its
// second.
Expansion expand_rotary(Keys& keys) {
  require_reals(keys, "rotary");
  Expansion result = plain_sizes(keys, {"b", "h", "s", "d"});
  auto& extents = result.source.extents;
  const std::int64_t width = extents.extract("d").mapped();
  if (width % 2 != 0) {
    throw InputError(fmt::format("d={} must be even, since its elements are turned in pairs", width));
  }
  extents.insert({{"j", width / 2}, {"p", 2}});
  const bool is_interleaved = keys["interleaved"] == "1";
  result.source.text =
      fmt::format("Y[b,h,s,{0}] = X[b,h,s,{0}] * Cos[s,j] + X[b,h,s,{1}] * Sin[s,j] * (2 * p - 1)",
                  is_interleaved ? "2*j+p" : fmt::format("{}*p+j", width / 2),
                  is_interleaved ? "2*j+1-p" : fmt::format("{0}-{0}*p+j", width / 2));
  return result;
}

Expansion expand_gated_mlp(Keys& keys) {
  require_reals(keys, "gated_mlp");
  Expansion result = plain_sizes(keys, {"m", "n", "k"});
  result.source.text =
      fmt::format("G[m,n] += X[m,k] * Gate[n,k]; Open[m,n] = {}; U[m,n] += X[m,k] * Up[n,k]; Hidden[m,n] = "
                  "U[m,n] * Open[m,n]; "
                  "Y[m,k] += Hidden[m,n] * Down[k,n]",
                  keys["act"] == "silu" ? "G[m,n] * sigmoid(G[m,n])" : keys["act"] + "(G[m,n])");
  return result;
}

Key sequences_key() {
  return {.name = "b", .help = "Sequences", .fallback = "1"};
}

} // namespace

Operator attention() {
  return {"attention",
          "Q[b,h,s,d], K[b,kv_heads,t,d], V[b,kv_heads,t,d] → O[b,h,s,d]",
          {sequences_key(),
           size_key("h", "Heads", "12"),
           size_key("s", "Queries", "197"),
           {.name = "t", .help = "Keys and values", .fallback = "s"},
           size_key("d", "The length of a query, key or value", "64"),
           {.name = "kv_heads", .help = "Heads of K and V; divides h", .fallback = "h"},
           switch_key("causal", "Hide later keys; the last query sees the last key"),
           {.name = "scale", .help = "Multiplies the scores; without one, 1/√d does", .fallback = no_value}},
          expand_attention};
}

Operator layernorm() {
  return {"layernorm", "X[m,n], Gain[n], Bias[n] → Y[m,n], along each row", norm_keys("1e-05"),
          [](Keys& keys) { return expand_norm(keys, true); }};
}

Operator rmsnorm() {
  return {"rmsnorm", "X[m,n], Gain[n] → Y[m,n], along each row", norm_keys("1e-06"),
          [](Keys& keys) { return expand_norm(keys, false); }};
}

Operator rotary() {
  return {"rotary",
          "X[b,h,s,d], Cos[s,d/2], Sin[s,d/2] → Y[b,h,s,d]",
          {sequences_key(), size_key("h", "Heads", "12"), size_key("s", "Positions", "197"),
           size_key("d", "The length of a head; even", "64"),
           switch_key("interleaved", "Pair neighbouring elements, not the two halves")},
          expand_rotary};
}

Operator gated_mlp() {
  return {"gated_mlp",
          "X[m,k], Gate[n,k], Up[n,k], Down[k,n] → Y[m,k]",
          {size_key("m", "Rows of X and Y", "64"),
           size_key("n", "Hidden features", "1536"),
           size_key("k", "Input and output features", "576"),
           {.name = "act",
            .help = "The gate's activation",
            .fallback = "silu",
            .choices = {"silu", "gelu", "relu"}}},
          expand_gated_mlp};
}

} // namespace ridgeline::operators
