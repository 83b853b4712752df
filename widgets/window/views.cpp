#include "widgets/window/views.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "widgets/bandwidth/bandwidth_view.h"
#include "widgets/compare/compare_view.h"
#include "widgets/devices/devices_view.h"
#include "widgets/kernel/kernel_view.h"
#include "widgets/library/library_view.h"
#include "widgets/live/live_view.h"
#include "widgets/network/network_view.h"
#include "widgets/new_study/new_study_view.h"
#include "widgets/profile/profile_view.h"
#include "widgets/range/range_view.h"
#include "widgets/side_by_side/side_view.h"
#include "widgets/space/space_view.h"
#include "widgets/start/start_view.h"
#include "widgets/timeline/phases_view.h"
#include "widgets/timeline/timeline_view.h"

namespace ridgeline::widgets {
namespace {

template <typename Kind>
View* make_view(Workspace& workspace) {
  return new Kind(workspace);
}

constexpr std::array view_table{
    ViewEntry{"start", "Start", false, make_view<StartView>},
    ViewEntry{"new", "New study", false, make_view<NewStudyView>},
    ViewEntry{"live", "Live", true, make_view<LiveView>},
    ViewEntry{"space", "Space", true, make_view<SpaceView>},
    ViewEntry{"compare", "Compare strategies", false, make_view<CompareView>},
    ViewEntry{"kernel", "Kernel", true, make_view<KernelView>},
    ViewEntry{"bandwidth", "Bandwidth", false, make_view<BandwidthView>},
    ViewEntry{"devices", "Devices", false, make_view<DevicesView>},
    ViewEntry{"timeline", "Timeline", false, make_view<TimelineView>},
    ViewEntry{"phases", "Study's timeline", true, make_view<PhasesView>, "Timeline"},
    ViewEntry{"profile", "Profile a program", false, make_view<ProfileView>},
    ViewEntry{"studies", "Studies side by side", false, make_view<SideView>},
    ViewEntry{"library", "Library", false, make_view<LibraryView>},
    ViewEntry{"network", "Network", true, make_view<NetworkView>},
    ViewEntry{"range", "Range of sizes", true, make_view<RangeView>},
};

} // namespace

std::span<const ViewEntry> views() {
  return view_table;
}

const ViewEntry& find_view(const std::string& name) {
  std::vector<std::string> known;
  for (const ViewEntry& entry : view_table) {
    if (entry.name == name) {
      return entry;
    }
    known.emplace_back(entry.name);
  }
  throw InputError(unknown_name("view", name, known));
}

} // namespace ridgeline::widgets
