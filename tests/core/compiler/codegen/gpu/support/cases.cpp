#include "tests/core/compiler/codegen/gpu/support/cases.h"

#include "tests/core/compiler/codegen/random_task.h"

#include <fmt/core.h>

#include <cstdio>

namespace ridgeline::testing {
namespace {

Case announce(const Task& task, const Target& target, const codegen::GpuGenerator& generator,
              const Config& config) {
  const std::string text = to_string(generator.space().knobs(), config);
  std::printf("%s%s: %s --config %s\n", target.isa.c_str(), target.gpu->is_cpu ? " on a CPU" : "",
              task.text.c_str(), text.c_str());
  std::fflush(stdout);
  Case generated{task, text, generator.unit(config)};
  for (const tensor::Size& size : task.program().sizes) {
    generated.sizes.push_back((size.low + size.high) / 2);
  }
  return generated;
}

std::string pick(Random& random, const std::vector<std::string>& choices) {
  return choices[random() % choices.size()];
}

// An elementwise stage, or two, with awkward indices, and one that reads the result.
std::string random_prologue(Random& random) {
  const auto size = [&](int maximum) { return 1 + random() % maximum; };
  // With the keys that they need.
  const std::vector<std::pair<std::string, std::string>> producers{
      {"T[n,k] = A[k,n] * S[n,k/3] - 1", ""},
      {"T[n,k] = exp(A[n,k-1]) + A[n,k%5] + n", ""},
      {"T[n,k] = f16(A[n,k] * S[k])", ""},
      {"T[n,k] = A[n,k] > S[n]", ""},
      {"T[n,k] = E[I[n],k] * 2", "E=9x99 I=i32"},
      {"Z[n,2*p+h] = S[p,n] * h; T[n,k] = Z[n,k/2] + Z[n,k/4] * A[n,k]", "p=25 h=2"},
      {"T[n,12*g+4*h+q] = A[n,g,q] * S[h] + h", "g=9 h=3 q=4"},
      {"U[k] = 1 / (abs(S[k]) + 1); T[n,k] = U[k] * A[n,k]", ""}};
  const auto& [producer, keys] = producers[random() % producers.size()];
  const std::string consumer =
      pick(random, {"Y[m,n] += X[m,k] * T[n,k]", "Y[m,n] += X[m,k] * T[n,k]", "Y[n,m] += T[n,k] * X[k,m]",
                    "Y[m,n] max= X[m,k] - T[n,k/2]", "R[m,n] += X[m,k] * T[n,k]; Y[m,n] = R[m,n] * T[n,0]",
                    "R[n] += T[n,k]; Y[m,n,k] = T[n,k] * R[n] + X[m]"});
  return fmt::format("--expr '{}; {}' {} m={} n={} k={} dtype={}", producer, consumer, keys, size(40),
                     size(70), random() % 2 == 0 ? 16 * size(5) : size(90),
                     pick(random, {"f32", "f32", "f16", "f64"}));
}

std::string random_layer(Random& random) {
  const auto size = [&](int maximum) { return 1 + random() % maximum; };
  const std::string type = pick(random, {"f32", "f32", "f16", "bf16"});
  switch (random() % 4) {
  case 0:
    return fmt::format("dense m={} n={} k={} bias={} wtype={} dtype={}", size(random() % 2 == 0 ? 2 : 20),
                       size(70), 64 * size(3), random() % 2,
                       pick(random, {"q4_0", "q8_0", "i4", "i4 group=16"}), type);
  case 1:
    return fmt::format("{} m={} n={} dtype={}", pick(random, {"softmax", "layernorm", "rmsnorm residual=1"}),
                       size(70), size(300), type);
  default:
    const std::uint64_t queries = size(70);
    return fmt::format("attention h={} kv_heads={} s={} t={} d={} causal={} dtype={}", 2 * size(2), size(2),
                       queries, queries + size(90) - 1, size(20), random() % 2, type);
  }
}

} // namespace

int gpu_seed_count() {
  const char* wanted = std::getenv("RIDGELINE_TEST_SEEDS");
  return wanted != nullptr ? std::stoi(wanted) : 1;
}

Task random_gpu_task(Random& random, double max_flops) {
  while (true) {
    const std::string text = random() % 2 == 0 ? random_operator(random) : random_expression(random);
    if (Task task = parse_task_text(text); task.program().flops() <= max_flops) {
      return task;
    }
  }
}

std::vector<std::string> awkward_gpu_tasks() {
  return {
      "matmul m=1 n=1 k=1",
      "matmul m=131 n=1 k=257",
      "matmul m=128 n=128 k=64",
      "conv2d ic=1 h=1 w=1 oc=1 kh=3 kw=3 pad=1",
      "conv3d ic=3 d=4 h=5 w=6 oc=5 kd=2 kh=3 kw=3 pad=1 bias=1 dtype=bf16",
      "pool2d c=3 h=9 w=21 kh=3 kw=3 stride=2 pad=1",
      "pool2d c=8 h=5 w=5 kh=3 kw=3 pad=2 layout=nhwc dtype=f16",
      "pool2d c=2 h=8 w=16 kh=2 kw=2 pad=1 mode=avg",
      "blur h=19 w=33 k=7 sigma=1.5",
      "mttkrp m=20 n=18 k=12 l=14",
      "bsr_dense m=9 n=32 k=24 block=8x4 density=0.3",
      ("conv2d ic=8 h=5 w=6 oc=12 kh=3 kw=3 pad=1 layout=nchw4c x_zero=9 w_zero=130 y_zero=99 scale=0.002 "
       "bias=1 dtype=u8"),
      "matmul m=20 n=32 k=45 wtype=u8 dtype=i8",
      "pool2d c=3 h=9 w=21 kh=3 kw=3 pad=1 dtype=i8",
      "--einsum 'ij,jk,kl->il' i=9 j=30 k=31 l=32",
      "--expr 'Y[i] = 3' i=37",
      "--expr 'S += X[i] * X[i]' i=100000",
      "--expr 'Y[j,i] = X[i,j]' i=67 j=45",
      "--expr 'Y[i] += A[i,i] * s' i=19",
      "--expr 'Y[4*i+r] = X[r,i]' i=33 r=4",
      "--expr 'Y[i] = X[1000*i-1]' i=50 X=7",
      "--expr 'Y[i] += X[i,j,2000000000*k]' i=5 j=3 k=2 X=5x3x2",
      "--expr 'Y[i,j] max= X[2*i+r-1,2*j+s-1]' i=14 j=14 r=3 s=3 X=28x28",
      "--expr 'D[i,j] max= -abs(A[i,k] - B[k,j]) - W[k]' i=40 j=36 k=21",
      ("--expr 'Y[i] = erf(X[i]) + gelu(X[i]) * sigmoid(X[i]) - tanh(sin(X[i])) / exp(cos(X[i]))' i=1003 "
       "dtype=bf16"),
      ("--expr 'M[i] max= X[i,j]; E[i,j] = exp(X[i,j] - M[i]); S[i] += E[i,j]; Y[i,j] = E[i,j] / S[i]' i=23 "
       "j=101 dtype=f16"),
      "--expr 'T[i,j] += A[i,k] * B[k,j]; D[i,l] += T[i,j] * C[j,l]' i=30 j=41 k=52 l=63 dtype=f16",
      "--expr 'Y[i] = ipow(X[i], N[i]) + ipow(i32(X[i]), 5) + i * i * i' i=2000 X=i64 N=i8",
      "--expr 'P[i] = A[i] + B[i]; Q[i] = A[i] - B[i]' i=50",
      ("--expr 'acc[int,lane] += __global[int+for,thread] * float[thread,lane,for]' int=20 lane=24 thread=9 "
       "for=3"),
  };
}

Target opencl_target(bool is_cpu) {
  return {.isa = "opencl",
          .gpu = Gpu{.api = GpuApi::opencl,
                     .is_cpu = is_cpu,
                     .compute_units = is_cpu ? 2 : 8,
                     .vector_bytes = is_cpu ? 32 : 16,
                     .max_threads = 256,
                     .shared_bytes = 32 << 10}};
}

Target with_little_shared_memory(Target target) {
  target.gpu->shared_bytes = 2 << 10;
  target.gpu->compute_units = 1;
  return target;
}

Config random_config(const codegen::GpuGenerator& generator, Random& random) {
  const Space space = generator.space();
  const std::vector<Config> starts = generator.prior().seed_configs;
  const Config& start = starts.at(random() % starts.size());
  Config config = space.sample(random).value();
  const std::uint64_t kept = random() % 4;
  for (std::size_t knob = 0; knob < config.size(); ++knob) {
    config[knob] = random() % 3 < kept ? start[knob] : config[knob];
  }
  return space.repair(config).value();
}

Case make_case(const Task& task, const Target& target, const std::string& config) {
  const codegen::GpuGenerator generator(task.program(), target);
  const Config start = generator.prior().seed_configs.at(0);
  return announce(task, target, generator, config.empty() ? start : generator.space().parse(config, start));
}

Case random_case(const Task& task, const Target& target, Random& random) {
  const codegen::GpuGenerator generator(task.program(), target);
  return announce(task, target, generator, random_config(generator, random));
}

Case random_ranged_case(const Target& target, Random& random, double max_flops) {
  while (true) {
    const Task task = parse_task_text(
        random() % 3 == 0
            ? random_pipeline(random, true)
            : pick(random,
                   {"dense m=1..40 n=20 k=24 bias=1", "dense m=1..9 n=12 k=64 wtype=q4_0",
                    "matmul m=3..20 n=1..40 k=1..30", "matmul m=1..70 n=64 k=1..150 dtype=f16",
                    "matmul m=9 n=20 k=12 batch=1..5 dtype=u8",
                    "conv2d n=1..3 ic=3 h=7 w=9 oc=4 kh=3 kw=3 pad=1", "attention h=2 s=1..20 t=1..30 d=8",
                    "softmax m=1..30 n=1..200", "--expr 'Y[j,i] = X[i,j]' i=1..40 j=1..40",
                    "--expr 'Y[i] max= X[i,p,q] - S[p]' i=7 p=1..40 q=2..30",
                    "--expr 'T[n,p,q] = exp(A[n,p,q]); Y[m,n] += X[m,p]*T[n,p,q]' m=9 n=1..9 p=5 q=1..9"}));
    if (!task.program().sizes.empty() && task.program().flops() <= max_flops) {
      Case generated = random_case(task, target, random);
      std::ranges::transform(task.program().sizes, generated.sizes.begin(), [&](const tensor::Size& size) {
        return random() % 4 == 0 ? size.high
                                 : size.low + static_cast<std::int64_t>(random() % (size.high - size.low));
      });
      return generated;
    }
  }
}

Case random_fusion_case(const Target& target, Random& random, double max_flops) {
  const std::uint64_t kind = random() % 3;
  while (true) {
    const Task task = parse_task_text(kind == 0   ? random_prologue(random)
                                      : kind == 1 ? random_layer(random)
                                                  : random_pipeline(random, false));
    if (task.program().flops() > max_flops) {
      continue;
    }
    const codegen::GpuGenerator generator(task.program(), target);
    const Config config = random_config(generator, random);
    const std::vector<Knob> knobs = generator.space().knobs();
    const auto is_off = [&](const char* name) {
      const auto knob = std::ranges::find(knobs, name, &Knob::name);
      return knob == knobs.end() || number_of(knob->values[config[knob - knobs.begin()]]) == 0;
    };
    // Low-bit weights are inlined with no knob.
    if (!is_off("inline") || !is_off("fuse") || task.text.starts_with("dense")) {
      return announce(task, target, generator, config);
    }
  }
}

Case random_causal_case(const Target& target, Random& random, int max_queries) {
  while (true) {
    const std::uint64_t queries = 2 + random() % max_queries;
    const std::string lengths = random() % 4 == 0
                                    ? fmt::format("s=1..{}", queries)
                                    : fmt::format("s={} t={}", queries, queries + random() % 3 * 7);
    const Task task = parse_task_text(fmt::format("attention h=2 {} d={} causal=1 dtype={}", lengths,
                                                  1 + random() % 16, pick(random, {"f32", "f32", "f16"})));
    const codegen::GpuGenerator generator(task.program(), target);
    const Config config = random_config(generator, random);
    if (generator.unit(config).source.find("seen_vectors") != std::string::npos) {
      return announce(task, target, generator, config);
    }
  }
}

} // namespace ridgeline::testing
