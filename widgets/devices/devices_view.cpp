#include "widgets/devices/devices_view.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "widgets/devices/fleet_panel.h"
#include "widgets/state/device_list.h"
#include "widgets/state/fleet_watch.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"

#include <QGridLayout>
#include <QScrollArea>

namespace ridgeline::widgets {
namespace {

std::vector<std::pair<std::string, std::string>> facts_of(const measure::DeviceInfo& device) {
  const auto bytes = [](std::int64_t count) { return format_bytes(static_cast<double>(count)); };
  const Target& target = device.target;
  std::vector<std::pair<std::string, std::string>> facts;
  if (const auto& gpu = target.gpu) {
    facts = {{format_count(gpu->compute_units), "compute units"},
             {bytes(device.memory_bytes), "memory"},
             {format_count(gpu->max_threads), "threads in a block"},
             {bytes(gpu->shared_bytes), "shared in a block"}};
    if (gpu->architecture > 0) {
      facts.emplace_back(target.isa, "architecture");
    }
    if (gpu->rated_bytes_per_s > 0) {
      facts.emplace_back(format_number(gpu->rated_bytes_per_s * 0x1p-30) + " GiB/s", "rated bandwidth");
    }
  } else {
    facts = {{format_count(device.cores), "cores"}, {bytes(device.memory_bytes), "memory"},
             {target.isa, "instructions"},          {bytes(target.l1_bytes), "L1 cache"},
             {bytes(target.l2_bytes), "L2 cache"},  {bytes(target.l3_bytes), "L3 cache"}};
  }
  return facts;
}

QHBoxLayout* make_card_heading(const std::string& name, const QString& state, Tone tone) {
  QLabel* badge = make_badge();
  badge->setText(state);
  badge->setAccessibleName(qs("State of " + name));
  set_tone(badge, tone);
  QHBoxLayout* row = make_row(nullptr, 0, 12);
  row->addWidget(make_label(qs(name), Text::heading));
  row->addWidget(badge);
  return row;
}

QWidget* make_device_card(const measure::DeviceInfo& device, DeviceList& list) {
  QFrame* card = make_frame();
  const bool preferred = &device == &list.preferred();
  QHBoxLayout* top =
      make_card_heading(device.name, preferred ? "default" : "ready", preferred ? Tone::accent : Tone::good);
  QLabel* model = make_elided(Text::body, Tone::muted);
  model->setText(qs(device.model + (device.driver.empty() ? "" : " · " + device.driver) +
                    (device.vendors.empty() ? "" : " · compared to " + join(device.vendors, ", "))));
  model->setToolTip(plain_tip(model->text()));
  model->setMinimumHeight(30);
  top->addWidget(model, 1);
  if (!preferred) {
    QPushButton* choose = make_button("Make default");
    choose->setAccessibleName(qs("Make default: " + device.name));
    choose->setToolTip("New studies and sweeps start on the default device");
    QObject::connect(choose, &QPushButton::clicked, card, [&list, name = device.name] { list.prefer(name); });
    top->addWidget(choose);
  }
  auto* grid = new QGridLayout;
  grid->setVerticalSpacing(0);
  const auto facts = facts_of(device);
  for (int column = 0; column < 6; ++column) {
    grid->setColumnStretch(column, 1);
    const auto [value, caption] = column < std::ssize(facts) ? facts[column] : std::pair("", "");
    for (QLabel* label :
         {make_label(qs(value), Text::title), make_label(qs(caption), Text::caption, Tone::muted)}) {
      label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
      grid->addWidget(label, grid->count() % 2, column);
    }
  }
  QVBoxLayout* column = make_column(card, 16, 12);
  column->addLayout(top);
  column->addLayout(grid);
  return card;
}

QWidget* make_missing_card(const measure::MissingDevice& device) {
  QFrame* card = make_frame();
  QHBoxLayout* top = make_card_heading(device.name, "missing", Tone::muted);
  top->addStretch();
  QLabel* reason = make_paragraph(sentence(device.reason), Text::body, Tone::plain);
  QLabel* remedy = make_paragraph(sentence(device.remedy));
  reason->setAccessibleName(qs("Why " + device.name + " is missing"));
  remedy->setAccessibleName(qs("How to fix " + device.name));
  QVBoxLayout* column = make_column(card, 16, 8);
  column->addLayout(top);
  column->addWidget(reason);
  column->addWidget(remedy);
  return card;
}

} // namespace

DevicesView::DevicesView(Workspace& workspace)
    : devices_(workspace.devices()), again_(make_button("Look again")),
      fleet_(new FleetPanel(devices_.fleet())) {
  auto* page = new QWidget;
  holder_ = make_column(page, 0, 8);
  holder_->addWidget(fleet_);
  holder_->addStretch();
  again_->setAccessibleName("Look again");
  QHBoxLayout* top = make_row(nullptr, 0, 8);
  top->addWidget(make_label("Devices", Text::title), 1);
  top->addWidget(again_);
  QVBoxLayout* column = make_column(this, 16, 16);
  column->addLayout(top);
  column->addWidget(make_scroller(page), 1);
  setMaximumWidth(1040);

  connect(again_, &QPushButton::clicked, this, [this] {
    devices_.look(true);
    refresh();
  });
  connect(&devices_, &DeviceList::changed, this, &DevicesView::refresh);
  devices_.look();
  refresh();
}

bool DevicesView::busy() const {
  return devices_.busy();
}

void DevicesView::refresh() {
  again_->setEnabled(!busy());
  again_->setText(busy() ? "Asking…" : "Look again");
  if (cards_ != nullptr) {
    // One of its buttons may be the caller.
    cards_->hide();
    cards_->deleteLater();
  }
  cards_ = new QWidget;
  QVBoxLayout* column = make_column(cards_, 0, 8);
  for (const measure::DeviceInfo& device : devices_.survey().devices) {
    column->addWidget(make_device_card(device, devices_));
  }
  for (const measure::MissingDevice& device : devices_.survey().missing) {
    column->addWidget(make_missing_card(device));
  }
  // What is live comes first.
  holder_->insertWidget(holder_->indexOf(fleet_) + (devices_.fleet().status() ? 1 : 0), cards_);
  cards_->show();
}

} // namespace ridgeline::widgets
