// A network that is ready to run, as plain values: what core/runtime/network/network.h describes with
// pointers. A worker is sent it, and an export prints it as C.
#pragma once

#include "core/network/graph/graph.h"
#include "core/runtime/network/network.h"
#include "core/space/trial/unit.h"

namespace ridgeline::network {

// One of a network's inputs or outputs.
struct Port {
  std::string name;
  Type type = Type::f32;
  graph::Shape shape;      // With a batch of 1, if it is `batched`.
  bool is_batched = false; // Along its first axis.

  [[nodiscard]] graph::Shape shape_for(std::int64_t batch) const {
    graph::Shape sized = shape;
    if (is_batched) {
      sized[0] = batch;
    }
    return sized;
  }
  [[nodiscard]] std::int64_t bytes(std::int64_t batch = 1) const {
    return graph::elements(shape_for(batch)) * size_of(type);
  }
};

// What all the packages of one network on one device share.
struct Frame {
  std::string driver; // "cpu", "cuda" or "opencl".
  int threads = 1;
  std::string device_model;
  int device_index = 0;
  std::vector<Port> inputs;
  std::vector<Port> outputs;

  // An rl_network's `fixed_bytes` and `sample_bytes`.
  [[nodiscard]] std::array<std::vector<std::int64_t>, 2> argument_bytes() const {
    std::array<std::vector<std::int64_t>, 2> bytes;
    for (const std::vector<Port>* ports : {&inputs, &outputs}) {
      for (const Port& port : *ports) {
        bytes[0].push_back(port.bytes(0));
        bytes[1].push_back(port.bytes(1) - port.bytes(0));
      }
    }
    return bytes;
  }
};

struct Code {
  std::string isa;
  std::string object; // On the CPU, an Artefact::object.
  std::string image;  // What is loaded: that object linked, a CUBIN or OpenCL C.
  std::vector<Launch> launches;
  std::vector<std::int64_t> scratch_bytes;
  std::int64_t status = -1; // As Unit::status.
};

struct Step {
  std::string name;
  int kind = RL_KERNEL;
  int code = -1;      // A position in Package::codes.
  std::string vendor; // "oneDNN"
  std::vector<std::int64_t> numbers;
  std::vector<rl_place> places;
};

struct Sequence {
  std::int64_t batch = 1;
  std::vector<Step> steps;
};

struct Package {
  std::vector<Code> codes;
  std::vector<Sequence> sequences; // By ascending batch size.
  std::int64_t arena_bytes = 0;
};

} // namespace ridgeline::network
