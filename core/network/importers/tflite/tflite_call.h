// One TFLite operator as its function sees it. The file's images are [n, h, w, c] and the graph's are
// [n, c, h, w], so a tensor has up to two forms, and each is made from the other when it is first wanted.
#pragma once

#include "core/network/importers/operations/arithmetic.h"
#include "core/network/importers/tflite/tflite_file.h"

namespace ridgeline::importers::models {

// -1 for a form that has not been made.
struct Forms {
  int plain = -1; // In the file's order.
  int image = -1;
  bool prefers_image = false; // It was computed as an image, or is an input with four axes.

  [[nodiscard]] int either() const { return prefers_image ? image : plain; }
};

int plain_form(Builder& builder, Forms& forms);
// A tensor with fewer than four axes gains leading ones, as in broadcasting.
int image_form(Builder& builder, Forms& forms);
// Where an image has the file's axis.
inline constexpr std::array image_axis{0, 2, 3, 1};

// How the graph holds a tensor that an operator computes.
[[nodiscard]] Encoding encoding_of(const TfliteTensor& tensor);

class TfliteCall {
public:
  TfliteCall(Builder& graph, const TfliteFile& file, const TfliteOperator& called, std::vector<Forms>& forms);

  [[nodiscard]] std::size_t input_count() const { return called_.inputs.size(); }
  [[nodiscard]] bool has_input(std::size_t position) const;
  // These fail if the input is missing.
  [[nodiscard]] const TfliteTensor& tensor(std::size_t position) const;
  [[nodiscard]] int plain(std::size_t position) const;
  [[nodiscard]] int image(std::size_t position) const;
  // In the file's order. Only here does a constant keep a scale for each channel; the others give it in f32.
  [[nodiscard]] int weights(std::size_t position) const;
  [[nodiscard]] int input(std::size_t position, bool as_image) const;
  [[nodiscard]] int rank(std::size_t position) const;
  // In the file's order.
  [[nodiscard]] Shape shape(std::size_t position) const;
  [[nodiscard]] bool prefers_image(std::size_t position) const;

  [[nodiscard]] bool has_options() const { return called_.options != nullptr; }
  // `Table` is one of the tables of options in tflite.fbs.
  template <typename Table>
  [[nodiscard]] const Table& options() const {
    return file_.tables->options<Table>(called_.options);
  }
  [[nodiscard]] Integers listed(const flatbuffers::Vector<std::int32_t>* option) const {
    return file_.tables->numbers<std::int64_t>(option);
  }

  // The next output, as the file declares it.
  [[nodiscard]] const TfliteTensor& output() const;
  [[nodiscard]] Encoding encoding() const { return encoding_of(output()); }
  // Sets the next output, converted to its encoding unless it is a constant that is not quantised.
  void give(int value, bool is_image);

  Builder& builder;
  std::vector<Forms> results;

private:
  [[nodiscard]] int position_of(std::size_t input) const;
  [[nodiscard]] int form(std::size_t position, int (*make)(Builder&, Forms&)) const;

  const TfliteFile& file_;
  const TfliteOperator& called_;
  std::vector<Forms>& forms_;
};

using TfliteOperators = std::map<std::string, std::function<void(TfliteCall&)>>;

[[nodiscard]] TfliteOperators tflite_arithmetic_operators();
[[nodiscard]] TfliteOperators tflite_movement_operators();

// Applies the activation that has this code in the options, unless the range of a quantised `x` already does.
int activated(const TfliteCall& call, int x, std::uint8_t code);

} // namespace ridgeline::importers::models
