#include "core/network/tune/candidates.h"

#include "core/network/lower/vendors.h"
#include "core/compiler/rewrite/algorithms.h"
#include "core/tuner/study/study.h"
#include "core/tuner/study/work.h"

#include <cmath>
#include <numeric>
#include <set>

namespace ridgeline::network {
namespace {

// For work that nothing has been measured for. They only order the first rounds, and are never shown.
constexpr double guessed_flops_per_s = 5e10;
constexpr double guessed_bytes_per_s = 1e10;
// A layout that has not been timed must promise this much more than one that has.
constexpr double doubt = 1.2;
// A kernel that waits for its first time makes its option look this cheap, so that a route takes it in.
constexpr double lure = 0.4;
constexpr double runner_up_ratio = 1.25;
constexpr double other_algorithm_ratio = 2;

bool is_usable(const std::shared_ptr<Kernel>& kernel) {
  return kernel->fault.empty();
}

// As a Row has it.
std::string layout_text(const Net& net, const Option& option) {
  return net.graph.values[option.output.value].shape.size() == 4
             ? layout_name(option.output.layout, net.block)
             : "";
}

bool has_passed(store::Library& library, const store::Study& study, const std::string& config) {
  const std::vector<Trial> first = library.trials(study.id, 0, 4);
  return std::ranges::any_of(first, [&](const Trial& trial) {
    return trial.status == Status::ok && to_string(study.knobs, trial.config) == config;
  });
}

Prospect prospect_of(const store::Study& study) {
  Prospect prospect{.idle_share =
                        1 - static_cast<double>(study.best->trial) / static_cast<double>(study.trials)};
  if (const std::optional<double> share = study::peak_share(study); share && *share < 1) {
    prospect.peak_share = *share;
  }
  return prospect;
}

} // namespace

Roster::Roster(store::Library& library, const Network& network, measure::DeviceInfo device, Settings settings,
               bool trusts_studies)
    : library_(library), network_(network), device_(std::move(device)), settings_(std::move(settings)),
      trusts_studies_(trusts_studies) {}

Post& Roster::post(const Option& option) {
  const auto [entry, is_new] = posts_.try_emplace(option.key(), Post{.option = &option});
  Post& post = entry->second;
  if (is_new) {
    post.kernels.push_back(std::make_shared<Kernel>(Kernel{.option = &option}));
    post.prospect.is_closed = option.kind != Option::Kind::task;
    if (!post.prospect.is_closed) {
      refresh(post);
      if (const std::string vendor = settings_.allows_vendor ? vendor_for(option.task, device_) : "";
          !vendor.empty()) {
        enlist(post, {.option = &option, .vendor = vendor});
      }
    }
  }
  return post;
}

std::shared_ptr<Kernel> Roster::enlist(Post& post, Kernel kernel) const {
  for (const std::shared_ptr<Kernel>& known : post.kernels) {
    if (known->config == kernel.config && known->vendor == kernel.vendor && (known->study || !kernel.study)) {
      known->time_s = trusts_studies_ ? kernel.time_s : known->time_s;
      return known;
    }
  }
  return post.kernels.emplace_back(std::make_shared<Kernel>(std::move(kernel)));
}

void Roster::enlist_runners_up(Post& post, const store::Study& study, std::size_t count) {
  std::vector<Trial> trials = library_.trials(study.id);
  std::erase_if(trials, [](const Trial& trial) { return trial.status != Status::ok; });
  std::ranges::sort(trials, {}, &Trial::time_s);
  const bool has_algorithms = !study.knobs.empty() && study.knobs.front().name == schedule::algorithm_knob;
  std::set<std::uint32_t> algorithms;
  for (std::size_t rank = 0; rank < trials.size(); ++rank) {
    const double ratio = trials[rank].time_s / trials.front().time_s;
    // Algorithms differ most in what they read, which is what a whole network changes.
    const bool is_other = has_algorithms && algorithms.insert(trials[rank].config.front()).second;
    if (is_other ? ratio < other_algorithm_ratio : rank < count && ratio < runner_up_ratio) {
      enlist(post, {.option = post.option,
                    .study = study.id,
                    .config = to_string(study.knobs, trials[rank].config),
                    .is_carried = true});
    }
  }
}

void Roster::refresh(Post& post, std::size_t runners_up) {
  if (post.option->kind != Option::Kind::task) {
    return;
  }
  const std::vector<store::Study> studies = studies_for(library_, post.option->task, device_);
  const std::string generator = measure::generator_version({}, device_.target);
  const bool was_closed = post.prospect.is_closed;
  for (const store::Study& leader : study::best_studies(studies)) {
    post.study = leader.id;
    post.prospect = prospect_of(leader);
    // The first kernel keeps its code and its time once a study has checked it, and then counts as tuned.
    if (Kernel& untuned = *post.kernels.front();
        untuned.code && !untuned.study && has_passed(library_, leader, untuned.config)) {
      untuned.study = leader.id;
    }
    if (std::optional<Kernel> kernel = best_kernel(library_, leader, *post.option, device_.target.accuracy)) {
      kernel->time_s = trusts_studies_ ? std::optional(leader.best->time_s) : std::nullopt;
      enlist(post, std::move(*kernel));
    }
    if (runners_up > 0 && measure::builds_alike(leader.generator, generator)) {
      enlist_runners_up(post, leader, runners_up);
    }
  }
  post.prospect.is_closed = was_closed;
  post.prospect.spent_s = 0;
  post.trials = 0;
  post.resumable.reset();
  for (const store::Study& study : studies) {
    post.prospect.spent_s += study.wall_s;
    post.trials += study.trials;
    if (study.parent && study.target.accuracy == device_.target.accuracy &&
        measure::builds_alike(study.generator, generator) && !store::is_live(study.state)) {
      post.resumable = study.id;
    }
    // What the user has tuned is left as it is.
    post.prospect.is_closed =
        post.prospect.is_closed || (!study.parent && study.state == store::State::done && study.best &&
                                    study.strategy != study::single_config);
    for (const Trial& trial : study.best ? std::vector<Trial>() : library_.trials(study.id)) {
      Kernel& untuned = *post.kernels.front();
      untuned.ruled_out.push_back(to_string(study.knobs, trial.config));
      if (untuned.config == untuned.ruled_out.back() && !untuned.time_s) {
        post.kernels.front() =
            std::make_shared<Kernel>(Kernel{.option = post.option, .ruled_out = untuned.ruled_out});
      }
    }
  }
}

// Among equals, a config that a study has checked goes before the untuned one.
std::shared_ptr<Kernel> Roster::best(Post& post) {
  const bool is_beside_a_timed_one =
      std::ranges::any_of(post.kernels, [](const auto& kernel) { return kernel->study && kernel->time_s; });
  const auto rank = [&](const std::shared_ptr<Kernel>& kernel) {
    return std::tuple(!is_usable(kernel), !kernel->vendor.empty() && !kernel->time_s,
                      (kernel->time_s && (!kernel->is_untuned() || !post.study || is_beside_a_timed_one))
                          ? *kernel->time_s
                          : HUGE_VAL,
                      kernel->is_untuned());
  };
  return *std::ranges::min_element(post.kernels, {}, rank);
}

std::optional<double> Roster::known_s(const Post& post) {
  std::optional<double> least;
  for (const std::shared_ptr<Kernel>& kernel : post.kernels) {
    if (kernel->time_s && is_usable(kernel)) {
      least = std::min(least.value_or(HUGE_VAL), *kernel->time_s);
    }
  }
  return least;
}

double Roster::inferred_s(const Net& net, const Leg& leg) {
  const auto bytes = static_cast<double>(net.graph.values[leg.option->output.value].bytes());
  if (leg.is_transform) {
    return bytes * (moved_bytes_ > 0 ? moving_s_ / moved_bytes_ : 1 / guessed_bytes_per_s);
  }
  double least_s = HUGE_VAL;
  for (const Option& other : net.layers[leg.layer].options) {
    if (other.kind != Option::Kind::alias) {
      least_s = std::min(least_s, known_s(post(other)).value_or(HUGE_VAL));
    }
  }
  const double guess_s = leg.option->flops / guessed_flops_per_s + bytes / guessed_bytes_per_s;
  // A kernel from the library, or else the usual layout, decides between options that have no time.
  const double preference = post(*leg.option).study                          ? 0.5
                            : leg.option->output.layout == layouts().front() ? 0.75
                                                                             : 1;
  return least_s < HUGE_VAL ? doubt * least_s : preference * guess_s;
}

double Roster::time_s(const Net& net, const Leg& leg) {
  Post& own = post(*leg.option);
  const std::shared_ptr<Kernel> kernel = best(own);
  constexpr double never_s = 1e6;
  return !is_usable(kernel) ? never_s
         : kernel->time_s   ? *kernel->time_s
                            : known_s(own).value_or(inferred_s(net, leg));
}

std::vector<Layout> Roster::layouts() const {
  if (!settings_.layout.empty()) {
    return {settings_.layout == "nchw"   ? Layout::plain
            : settings_.layout == "nhwc" ? Layout::last
                                         : Layout::blocked};
  }
  return device_.target.gpu ? std::vector{Layout::plain, Layout::last}
                            : std::vector{Layout::last, Layout::blocked, Layout::plain};
}

Lineup Roster::staffed(std::vector<Route> routes, const Pick& pick) {
  Lineup lineup{std::move(routes)};
  for (std::size_t i = 0; i < network_.nets.size(); ++i) {
    for (const Leg& leg : working_legs(network_.nets[i], lineup.routes[i])) {
      if (const auto [entry, is_new] = lineup.kernels.try_emplace(leg.option->key()); is_new) {
        entry->second = pick(post(*leg.option));
      }
    }
  }
  return lineup;
}

Lineup Roster::uniform(Layout layout) {
  std::vector<Route> routes;
  for (const Net& net : network_.nets) {
    routes.push_back(uniform_route(net, layout));
  }
  return staffed(std::move(routes), best);
}

Lineup Roster::untuned(Layout layout) {
  return staffed(uniform(layout).routes, [](Post& own) { return own.kernels.front(); });
}

Lineup Roster::cheapest(const std::function<double(Post&)>& factor, const Pick& pick) {
  if (!settings_.layout.empty()) {
    return staffed(uniform(layouts().front()).routes, pick);
  }
  std::vector<Route> routes;
  for (const Net& net : network_.nets) {
    routes.push_back(
        cheapest_route(net, [&](const Leg& leg) { return time_s(net, leg) * factor(post(*leg.option)); }));
  }
  return staffed(std::move(routes), pick);
}

Lineup Roster::without_losses(const Lineup& lineup) {
  return staffed(lineup.routes, [&](Post& own) {
    const std::shared_ptr<Kernel>& kernel = lineup.kernels.at(own.option->key());
    const std::shared_ptr<Kernel>& untuned = own.kernels.front();
    const bool has_lost = is_usable(untuned) && untuned->time_s && kernel->time_s > untuned->time_s &&
                          kernel->config != untuned->config;
    return has_lost || kernel->is_untuned() ? best(own) : kernel;
  });
}

Lineup Roster::fastest() {
  return cheapest([](Post&) { return 1; }, best);
}

Lineup Roster::fastest_measured() {
  constexpr double shunned = 1e6;
  return cheapest(
      [](Post& own) { return own.option->kind != Option::Kind::task || known_s(own) ? 1 : shunned; }, best);
}

Lineup Roster::hopeful() {
  return cheapest([](Post& own) { return 1 - own.prospect.headroom(); }, best);
}

std::vector<Lineup> Roster::challengers(std::size_t count) {
  std::set<const Kernel*> taken;
  const auto waiting = [&](Post& own) {
    const auto found = std::ranges::find_if(own.kernels, [&](const std::shared_ptr<Kernel>& kernel) {
      return is_usable(kernel) && !kernel->time_s && (kernel->study || !kernel->vendor.empty()) &&
             !taken.contains(kernel.get());
    });
    return found == own.kernels.end() ? nullptr : *found;
  };
  std::vector<Lineup> lineups;
  while (lineups.size() < count) {
    const std::size_t before = taken.size();
    Lineup lineup = cheapest([&](Post& own) { return waiting(own) ? lure : 1; },
                             [&](Post& own) {
                               const std::shared_ptr<Kernel> kernel = waiting(own);
                               return kernel ? (taken.insert(kernel.get()), kernel) : best(own);
                             });
    if (taken.size() == before) {
      break;
    }
    lineups.push_back(std::move(lineup));
  }
  return lineups;
}

Lineup Roster::restore(const Ledger& ledger) {
  std::vector<Route> routes;
  std::map<std::string, const Row*> rows; // By Option::key.
  for (const Net& net : network_.nets) {
    // The row of that name which differs least, and by how much.
    const auto nearest = [&](const Leg& leg) {
      std::pair<double, const Row*> found{4, nullptr};
      const std::string name = step_name(net, leg);
      for (const Row& row : ledger.rows) {
        const double distance =
            (row.task == leg.option->task ? 0 : 1) + (row.layout == layout_text(net, *leg.option) ? 0 : 2);
        found = row.batch == net.batch && row.name == name && distance < found.first
                    ? std::pair(distance, &row)
                    : found;
      }
      return found;
    };
    routes.push_back(cheapest_route(net, [&](const Leg& leg) {
      return ledger.rows.empty() ? time_s(net, leg) : nearest(leg).first + 0.01;
    }));
    for (const Leg& leg : working_legs(net, routes.back())) {
      if (const auto [distance, row] = nearest(leg); distance == 0 || !rows.contains(leg.option->key())) {
        rows[leg.option->key()] = row;
      }
    }
  }
  return staffed(
      ledger.rows.empty() && !settings_.layout.empty() ? uniform(layouts().front()).routes : routes,
      [&](Post& own) {
        const Row* row = rows[own.option->key()];
        if (row == nullptr || row->by == "untuned" || row->by == "built-in" ||
            own.option->kind != Option::Kind::task ||
            (row->task != own.option->task && (own.study || row->by != "tuned"))) {
          return best(own);
        }
        if (row->by != "tuned") {
          return enlist(own, {.option = own.option, .vendor = row->by});
        }
        const auto known = std::ranges::find_if(
            own.kernels, [&](const auto& kernel) { return kernel->study && kernel->config == row->config; });
        return known != own.kernels.end() ? *known
                                          : enlist(own, {.option = own.option,
                                                         .study = own.study ? own.study : row->study,
                                                         .config = row->config,
                                                         .is_carried = true});
      });
}

void Roster::record(const std::vector<Lineup>& lineups, const std::vector<Timing>& timings) {
  std::map<Kernel*, std::vector<double>> samples;
  std::map<std::pair<std::size_t, std::size_t>, double> drifts; // By net and layer.
  double drift = 1;
  for (std::size_t entrant = 0; entrant < lineups.size(); ++entrant) {
    double then_s = 0;
    double now_s = 0;
    for (std::size_t i = 0; i < timings[entrant].steps_s.size(); ++i) {
      const Net& net = network_.nets[i];
      for (std::size_t step = 0; const Leg& leg : working_legs(net, lineups[entrant].routes[i])) {
        Kernel& kernel = lineups[entrant].kernel(leg);
        const double step_s = std::max(timings[entrant].steps_s[i][step++], 1e-9);
        if (entrant == 0 && kernel.time_s) {
          then_s += *kernel.time_s;
          now_s += step_s;
          if (!leg.is_transform && leg.option->kind == Option::Kind::task) {
            drifts[{i, leg.layer}] = *kernel.time_s / step_s;
          }
          continue;
        }
        // A layer's own drift is the better guide, since noise slows arithmetic and memory unequally.
        const auto own = leg.is_transform ? drifts.end() : drifts.find({i, leg.layer});
        if (entrant == 0 || !lineups[0].kernels.contains(leg.option->key()) ||
            &lineups[0].kernel(leg) != &kernel) {
          samples[&kernel].push_back(step_s * (own == drifts.end() ? drift : own->second));
        }
        if (leg.is_transform) {
          moved_bytes_ += static_cast<double>(net.graph.values[leg.option->output.value].bytes());
          moving_s_ += step_s * drift;
        }
      }
    }
    drift = entrant == 0 && now_s > 0 ? then_s / now_s : drift;
  }
  for (const auto& [kernel, times_s] : samples) {
    const double mean_s = std::reduce(times_s.begin(), times_s.end()) / static_cast<double>(times_s.size());
    kernel->time_s = (kernel->time_s.value_or(0) * kernel->heats + mean_s) / (kernel->heats + 1);
    ++kernel->heats;
  }
}

std::vector<Row> Roster::rows(const Lineup& lineup, const Timing* timing) {
  std::vector<Row> rows;
  for (std::size_t i = 0; i < network_.nets.size(); ++i) {
    const Net& net = network_.nets[i];
    for (std::size_t step = 0; const Leg& leg : working_legs(net, lineup.routes[i])) {
      const Option& option = *leg.option;
      const Kernel& kernel = lineup.kernel(leg);
      const Post& own = post(option);
      Row& row = rows.emplace_back(Row{.batch = net.batch,
                                       .name = step_name(net, leg),
                                       .op = leg.is_transform ? "Layout" : net.layers[leg.layer].op,
                                       .title = option.title,
                                       .layout = layout_text(net, option),
                                       .task = option.task,
                                       .flops = option.flops,
                                       .study = own.study,
                                       .config = kernel.config,
                                       .by = !kernel.vendor.empty() ? kernel.vendor
                                             : kernel.study         ? "tuned"
                                             : kernel.is_untuned()  ? "untuned"
                                                                    : "built-in",
                                       .time_s = timing == nullptr ? kernel.time_s
                                                 : i < timing->steps_s.size() && !timing->steps_s[i].empty()
                                                     ? std::optional(timing->steps_s[i][step])
                                                     : std::nullopt,
                                       .spent_s = own.prospect.spent_s,
                                       .trials = own.trials});
      ++step;
      // The others were timed at other moments, so they keep their ratio to this kernel.
      for (const std::shared_ptr<Kernel>& other : own.kernels) {
        const bool is_first = other == own.kernels.front() && option.kind == Option::Kind::task;
        if (other->time_s && kernel.time_s && row.time_s && (is_first || !other->vendor.empty())) {
          (is_first ? row.untuned_s : row.vendor_s) =
              *row.time_s *
              (other->config == kernel.config && is_first ? 1 : *other->time_s / *kernel.time_s);
        }
      }
    }
  }
  return rows;
}

} // namespace ridgeline::network
