// Reads an SQLite export of Nsight Systems. Such a file holds the recording machine's environment, often with
// secrets, so only the strings that events use are copied.
#include "core/base/error.h"
#include "core/profiler/importers/nsys/nsys_tables.h"
#include "core/profiler/importers/traces.h"
#include "core/profiler/trace/builder.h"
#include "core/profiler/trace/details.h"
#include "core/profiler/trace/names.h"

#include <fmt/core.h>

#include <unordered_map>

namespace ridgeline::importers {
namespace {

using namespace trace;
using Columns = std::vector<std::string_view>;

enum NvtxType : std::uint8_t {
  category_name = 33,
  mark = 34,
  thread_name = 39,
  push_pop = 59,
  start_end = 60,
  imported_push_pop = 70,
  imported_start_end = 71,
  domain_name = 75,
};

constexpr std::array payload_columns{"int64Value", "uint64Value", "doubleValue",
                                     "int32Value", "uint32Value", "floatValue"};

// A global id packs the thread into 24 bits, the process into the next 24, and the machine above those.
std::int64_t thread_of(std::int64_t global) {
  return global & 0xffffff;
}

std::int64_t difference(std::int64_t end_ns, std::int64_t start_ns) {
  std::int64_t duration_ns = 0;
  return __builtin_sub_overflow(end_ns, start_ns, &duration_ns) ? INT64_MAX : duration_ns;
}

class Reader {
public:
  Reader(const std::filesystem::path& path, const Progress& progress) : tables_(path), progress_(progress) {
    if (!tables_.has("StringIds")) {
      throw InputError(
          fmt::format("{} is an SQLite file, but no export of Nsight Systems: it has no table StringIds, "
                      "or is cut short before that",
                      path.string()));
    }
  }

  Trace read() && {
    each("StringIds", {"id", "value"},
         [&](const NsysRow& row) { strings_[row["id"]].text = row.text("value"); });
    read_machine();
    read_gpu();
    read_calls("CUPTI_ACTIVITY_KIND_RUNTIME", Kind::api, Role::api);
    read_calls("OSRT_API", Kind::os_call, Role::os);
    read_nvtx_names();
    read_nvtx();
    return std::move(builder_).finish();
  }

private:
  struct String {
    std::string text;
    TextId id = 0;
  };

  void each(const std::string& table, const Columns& columns,
            const std::function<void(const NsysRow&)>& visit) {
    constexpr double tables_read = 14;
    const double share = ++tables_begun_ / tables_read;
    std::int64_t rows = 0;
    const std::string fault = tables_.for_each(table, columns, [&](const NsysRow& row) {
      if (rows++ % 65536 == 0) {
        progress_(share);
      }
      visit(row);
    });
    if (const std::string text = fmt::format("the table {} could be read only in part: {}", table, fault);
        !fault.empty()) {
      builder_.warn(text, 0);
    }
  }

  TextId name_of(std::int64_t id) {
    String& string = strings_[id];
    return string.id = string.id != 0 ? string.id : builder_.name(string.text);
  }

  std::uint32_t process_of(std::int64_t global) { return builder_.process(global >> 24 & 0xffffff, 0); }

  void read_machine() {
    each("TARGET_INFO_SESSION_START_TIME", {"utcEpochNs"},
         [&](const NsysRow& row) { builder_.set_origin(row["utcEpochNs"]); });
    each("TARGET_INFO_GPU", {"id", "name", "smCount", "computeMajor", "computeMinor"},
         [&](const NsysRow& row) {
           builder_.add_device(
               {.id = static_cast<std::int32_t>(row["id"]),
                .name = std::string(row.text("name")),
                .architecture = static_cast<int>(row["computeMajor"] % 100 * 10 + row["computeMinor"] % 10),
                .multiprocessors = static_cast<int>(row["smCount"])});
         });
    each("ThreadNames", {"nameId", "globalTid"},
         [&](const NsysRow& row) { thread_names_[row["globalTid"]] = strings_[row["nameId"]].text; });
    each("PROCESSES", {"globalPid", "name"},
         [&](const NsysRow& row) { process_names_[row["globalPid"] >> 24] = row.text("name"); });
  }

  // The file names every process of the machine. Only those with events are kept.
  std::uint32_t track_of(std::int64_t global, Role role, std::int64_t id, std::int32_t device = -1) {
    const auto [found, is_new] = tracks_.try_emplace({global, role, id, device});
    if (is_new) {
      const std::uint32_t process = process_of(global);
      found->second = builder_.track(process, role, id, device);
      builder_.process_at(process).name = process_names_[global >> 24];
      if (role < Role::stream && !thread_names_[global].empty()) {
        builder_.name_thread(process, id, thread_names_[global]);
      }
    }
    return found->second;
  }

  void read_stream(const char* table, Kind kind, Columns columns,
                   const std::function<std::pair<TextId, std::string>(const NsysRow&)>& describe) {
    columns.insert(columns.end(), {"start", "end", "deviceId", "streamId", "correlationId", "globalPid"});
    each(std::string("CUPTI_ACTIVITY_KIND_") + table, columns, [&](const NsysRow& row) {
      const auto [name, detail] = describe(row);
      builder_.add(track_of(row["globalPid"], kind == Kind::wait ? Role::stream_notes : Role::stream,
                            row["streamId"], static_cast<std::int32_t>(row["deviceId"])),
                   {row["start"], difference(row["end"], row["start"]), name, builder_.detail(detail, true),
                    static_cast<std::uint32_t>(row["correlationId"]), kind});
    });
  }

  void read_gpu() {
    read_stream("KERNEL", Kind::kernel,
                {"demangledName", "shortName", "gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ",
                 "registersPerThread", "staticSharedMemory", "dynamicSharedMemory", "graphNodeId"},
                [&](const NsysRow& row) {
                  return std::pair(name_of(row[row.has("demangledName") ? "demangledName" : "shortName"]),
                                   kernel_detail({{row["gridX"], row["gridY"], row["gridZ"]},
                                                  {row["blockX"], row["blockY"], row["blockZ"]},
                                                  row["registersPerThread"],
                                                  (row["staticSharedMemory"] & INT32_MAX) +
                                                      (row["dynamicSharedMemory"] & INT32_MAX),
                                                  row["graphNodeId"] != 0}));
                });
    read_stream("MEMCPY", Kind::copy, {"bytes", "copyKind", "srcKind", "dstKind"}, [&](const NsysRow& row) {
      return std::pair(builder_.name(copy_name(row["copyKind"])),
                       copy_detail(row["bytes"], memory_name(row["srcKind"]), memory_name(row["dstKind"])));
    });
    read_stream("MEMSET", Kind::memset, {"bytes", "value"}, [&](const NsysRow& row) {
      return std::pair(builder_.name(memset_name), memset_detail(row["bytes"], row["value"]));
    });
    read_stream("GRAPH_TRACE", Kind::graph, {"graphId"}, [&](const NsysRow& row) {
      return std::pair(builder_.name(fmt::format("Graph {}", row["graphId"])), std::string());
    });
    read_stream("SYNCHRONIZATION", Kind::wait, {"syncType"}, [&](const NsysRow& row) {
      return std::pair(builder_.name(wait_name(row["syncType"])), std::string());
    });
  }

  void read_calls(const char* table, Kind kind, Role role) {
    each(table, {"start", "end", "globalTid", "correlationId", "nameId"}, [&](const NsysRow& row) {
      builder_.add(track_of(row["globalTid"], role, thread_of(row["globalTid"])),
                   {row["start"], difference(row["end"], row["start"]), name_of(row["nameId"]), 0,
                    static_cast<std::uint32_t>(row["correlationId"]), kind});
    });
  }

  void read_nvtx_names() {
    each("NVTX_EVENTS", {"start", "end", "eventType", "globalTid", "text", "textId", "domainId", "category"},
         [&](const NsysRow& row) {
           last_nvtx_ns_ = std::max({last_nvtx_ns_, row["start"], row.has("end") ? row["end"] : INT64_MIN});
           const auto text = [&] {
             return row.has("textId") ? strings_[row["textId"]].text : std::string(row.text("text"));
           };
           const std::int64_t global = row["globalTid"];
           if (row["eventType"] == domain_name) {
             domains_[{global >> 24, row["domainId"]}] = builder_.group(text());
           } else if (row["eventType"] == category_name) {
             categories_[{global >> 24, row["domainId"], row["category"]}] = text();
           } else if (row["eventType"] == thread_name) {
             thread_names_[global] = text();
             builder_.name_thread(process_of(global), thread_of(global), text());
           }
         });
  }

  void read_nvtx() {
    Columns columns{"start", "end",    "eventType", "globalTid", "endGlobalTid",
                    "text",  "textId", "domainId",  "category",  "color"};
    columns.insert(columns.end(), payload_columns.begin(), payload_columns.end());
    each("NVTX_EVENTS", columns, [&](const NsysRow& row) {
      const std::int64_t type = row["eventType"];
      const bool is_loose = type == start_end || type == imported_start_end;
      if (!is_loose && type != push_pop && type != imported_push_pop && type != mark) {
        return;
      }
      const std::int64_t global = row["globalTid"];
      Event event{.start_ns = row["start"],
                  .name = row.has("textId") ? name_of(row["textId"]) : builder_.name(row.text("text")),
                  .detail = builder_.detail(detail_of(row), true),
                  .kind = type == mark ? Kind::mark
                          : is_loose   ? Kind::start_end
                                       : Kind::push_pop,
                  .group = domains_[{global >> 24, row["domainId"]}]};
      if (type != mark) {
        event.duration_ns = difference(row.has("end") ? row["end"] : last_nvtx_ns_, event.start_ns);
        event.flags = !row.has("end")                                            ? Event::open
                      : row.has("endGlobalTid") && row["endGlobalTid"] != global ? Event::crossed
                                                                                 : 0;
      }
      if (event.flags == Event::open) {
        builder_.warn("ranges that never ended");
      }
      builder_.add(track_of(global, is_loose ? Role::loose : Role::thread, thread_of(global)), event);
    });
  }

  std::string detail_of(const NsysRow& row) {
    Annotation annotation;
    if (row.has("color")) {
      annotation.colour = static_cast<std::uint32_t>(row["color"]);
    }
    if (row["category"] != 0) {
      const std::string& name = categories_[{row["globalTid"] >> 24, row["domainId"], row["category"]}];
      annotation.category = name.empty() ? std::to_string(row["category"]) : name;
    }
    for (const std::string_view column : payload_columns) {
      if (row.has(column)) {
        annotation.payload = column == "uint64Value" ? std::to_string(static_cast<std::uint64_t>(row[column]))
                                                     : std::string(row.text(column));
      }
    }
    return annotation_detail(annotation);
  }

  NsysTables tables_;
  const Progress& progress_;
  int tables_begun_ = 0;
  Builder builder_;
  std::unordered_map<std::int64_t, String> strings_;
  std::map<std::int64_t, std::string> thread_names_;
  std::map<std::int64_t, std::string> process_names_;
  std::map<std::tuple<std::int64_t, Role, std::int64_t, std::int32_t>, std::uint32_t> tracks_;
  std::map<std::pair<std::int64_t, std::int64_t>, std::uint16_t> domains_;
  std::map<std::array<std::int64_t, 3>, std::string> categories_;
  std::int64_t last_nvtx_ns_ = INT64_MIN;
};

} // namespace

Trace read_nsys(const std::filesystem::path& path, const Progress& progress) {
  return Reader(path, progress).read();
}

} // namespace ridgeline::importers
