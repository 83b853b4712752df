// The indices of a batch of images and of the windows that slide over them, as text for an index expression.
#pragma once

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/task/keys.h"

#include <fmt/core.h>

namespace ridgeline::operators {

// One spatial axis. The keys of the axis "h" are h and kh, and its indices oh and kh.
struct Window {
  std::string name;
  std::int64_t size, taps, stride, dilation, before, after;

  [[nodiscard]] std::int64_t span() const { return (taps - 1) * dilation + 1; }

  [[nodiscard]] std::int64_t outputs() const {
    const std::int64_t padded = size + before + after;
    if (span() > padded) {
      throw InputError(
          fmt::format("the window spans {} (k{}={}, dilation {}), but {}={} with its padding is only {}",
                      span(), name, taps, dilation, name, size, padded));
    }
    if (padded + before + stride + dilation > tensor::max_extent) {
      throw InputError(fmt::format("{}={} with its padding, stride and dilation is past the limit of {}",
                                   name, size, tensor::max_extent));
    }
    return (padded - span()) / stride + 1;
  }

  [[nodiscard]] std::string index() const {
    const auto times = [](std::int64_t factor) { return factor == 1 ? "" : fmt::format("{}*", factor); };
    return times(stride) + "o" + name + "+" + times(dilation) + "k" + name +
           (before == 0 ? "" : fmt::format("-{}", before));
  }
};

// The indices of a channel: its block and its place there, or with no blocks just `outer`.
struct Channel {
  std::string outer;
  std::string inner;
  std::string whole; // Counted through all of the blocks.
};

// The channels of a convolution's input and output, which are in groups.
struct ChannelCounts {
  explicit ChannelCounts(Keys& keys)
      : ic(read_size(keys, "ic")), oc(read_size(keys, "oc")), groups(read_size(keys, "groups")) {
    if (ic % groups != 0 || oc % groups != 0) {
      throw InputError(fmt::format("groups={} must divide both ic={} and oc={}", groups, ic, oc));
    }
  }

  std::int64_t ic, oc, groups;
};

// A batch of images with channels, and the windows on them.
struct Images {
  Images(Keys& keys, const std::vector<std::string>& axes)
      : count(read_size(keys, "n")), channels_last(keys["layout"] == "nhwc"),
        block(parse_integer(keys["layout"].substr(4, keys["layout"].size() - 5)).value_or(1)) {
    const std::size_t rank = axes.size();
    const std::string form = join(axes, ",");
    const auto stride = read_list(keys, "stride", rank, 1, form);
    const auto dilation = keys.contains("dilation") ? read_list(keys, "dilation", rank, 1, form)
                                                    : std::vector<std::int64_t>(rank, 1);
    const auto pad = read_list(keys, "pad", 2 * rank, 0,
                               rank == 2 ? "top,left,bottom,right" : "front,top,left,back,bottom,right");
    for (std::size_t i = 0; i < rank; ++i) {
      windows.push_back({axes[i], read_size(keys, axes[i]), read_size(keys, "k" + axes[i]), stride[i],
                         dilation[i], pad[i], pad[rank + i]});
    }
  }

  template <typename Word>
  [[nodiscard]] std::string each(Word word, const char* separator = ",") const {
    std::vector<std::string> words;
    for (const Window& window : windows) {
      words.push_back(word(window));
    }
    return join(words, separator);
  }

  [[nodiscard]] std::string place(const Channel& channel, const std::string& space) const {
    return "n," + (channels_last ? space + "," + channel.outer : channel.outer + "," + space) +
           (block > 1 ? "," + channel.inner : "");
  }
  [[nodiscard]] std::string input(const Channel& channel) const {
    return place(channel, each([](const Window& window) { return window.index(); }));
  }
  [[nodiscard]] std::string output(const Channel& channel) const {
    return place(channel, each([](const Window& window) { return "o" + window.name; }));
  }

  // Gives `name`, and with blocks a second index, the extents that run over so many channels.
  [[nodiscard]] Channel channel(tensor::Source& source, const std::string& name,
                                std::int64_t channels) const {
    source.extents[name] = channels / block;
    if (block == 1) {
      return {name, "", name};
    }
    source.extents[name + "i"] = block;
    return {name, name + "i", fmt::format("{0}*{1}+{1}i", block, name)};
  }

  // Moves a channel within a group of so many into the group g.
  [[nodiscard]] Channel in_group(const Channel& within, std::int64_t channels) const {
    return {fmt::format("{}*g+{}", channels / block, within.outer), within.inner,
            fmt::format("{}*g+{}", channels, within.whole)};
  }

  void check_block(const std::string& what, std::int64_t channels) const {
    if (channels % block != 0) {
      throw InputError(fmt::format("layout=nchw{}c needs {} to be a multiple of {}, but it is {}", block,
                                   what, block, channels));
    }
  }

  // The sizes for people, with `what` between the image's and the window's.
  [[nodiscard]] std::string title(const std::string& what) const {
    return fmt::format("{}{} {} {}", count > 1 ? fmt::format("{} of ", count) : "",
                       each([](const Window& window) { return std::to_string(window.size); }, "×"), what,
                       each([](const Window& window) { return std::to_string(window.taps); }, "×"));
  }

  // With the shape of X, and the extents of all but the channels. `what` goes in the title.
  [[nodiscard]] Expansion expansion(std::int64_t channels, const std::string& what) const {
    Expansion result;
    result.source.extents["n"] = count;
    std::vector<std::int64_t>& shape = result.source.shapes["X"] = {count};
    for (const Window& window : windows) {
      result.source.extents["o" + window.name] = window.outputs();
      result.source.extents["k" + window.name] = window.taps;
      shape.push_back(window.size);
    }
    shape.insert(channels_last ? shape.end() : shape.begin() + 1, channels / block);
    if (block > 1) {
      shape.push_back(block);
    }
    result.sizes = title(what);
    return result;
  }

  std::int64_t count;
  bool channels_last;
  std::int64_t block; // Of channels, which is innermost; 1 for none.
  std::vector<Window> windows;
};

} // namespace ridgeline::operators
