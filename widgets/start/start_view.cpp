#include "widgets/start/start_view.h"

#include "core/base/error.h"
#include "core/tuner/study/sweep.h"
#include "widgets/start/kernel_examples.h"
#include "widgets/state/device_list.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"

#include <QGridLayout>
#include <QIcon>
#include <QScrollArea>

namespace ridgeline::widgets {
namespace {

struct Example {
  const char* title;
  const char* summary;
  const char* task; // As `ridgeline tune` takes it.
};

constexpr std::array examples{
    Example{"Matrix multiply", "Race the vendor library on the kernel that it knows best.",
            "matmul m=512 n=512 k=512"},
    Example{"Dense layer", "Constant weights are packed once, outside the timed call.",
            "dense m=128 n=1024 k=1024 const=W"},
    Example{"Convolution", "A 3×3 layer from the middle of a ResNet.",
            "conv2d n=1 ic=128 h=28 w=28 oc=128 kh=3 kw=3 pad=1 const=W"},
    Example{"Your own expression", "Write any loop nest by its indices, such as attention scores.",
            "--expr 'S[h,i,j] += Q[h,i,d] * K[h,j,d]' h=8 i=256 j=256 d=64"},
};

study::StudyPlan plan_of(const Example& example) {
  return {.task = parse_task_text(example.task), .budget = {.time_s = study::default_time_s}};
}

QWidget* make_card(const Example& example, Workspace& workspace, bool first) {
  QFrame* card = make_frame();
  QLabel* task = make_paragraph(example.task, Text::code);
  task->setProperty("role", "code");
  QPushButton* tune = make_button("Tune", first ? Button::primary : Button::normal);
  tune->setAccessibleName(QString("Tune: ") + example.title);
  tune->setMinimumWidth(72);
  tune->setAutoDefault(true);
  QPushButton* edit = make_button("Edit first", Button::quiet);
  edit->setAccessibleName(QString("Edit first: ") + example.title);
  QObject::connect(tune, &QPushButton::clicked, card, [&example, &workspace] {
    study::StudyPlan plan = plan_of(example);
    plan.device = workspace.devices().preferred().name;
    Q_EMIT workspace.study_wanted(workspace.control().start(plan));
  });
  QObject::connect(edit, &QPushButton::clicked, card, [&example, &workspace] {
    Q_EMIT workspace.view_wanted("new");
    Q_EMIT workspace.draft_wanted(plan_of(example).task);
  });

  QHBoxLayout* buttons = make_row(nullptr, 0, 8);
  buttons->addWidget(tune);
  buttons->addWidget(edit);
  buttons->addStretch();
  QVBoxLayout* column = make_column(card, 16, 4);
  column->addWidget(make_label(example.title, Text::heading));
  column->addWidget(make_paragraph(example.summary));
  column->addSpacing(4);
  column->addWidget(task);
  column->addStretch();
  column->addSpacing(8);
  column->addLayout(buttons);
  card->setFocusProxy(tune);
  return card;
}

QWidget* make_topic(const QString& title, const QString& summary, QHBoxLayout* buttons) {
  QFrame* card = make_frame();
  buttons->addStretch();
  QVBoxLayout* column = make_column(card, 16, 4);
  column->addWidget(make_label(title, Text::heading));
  column->addWidget(make_paragraph(summary));
  column->addStretch();
  column->addSpacing(8);
  column->addLayout(buttons);
  return card;
}

QWidget* make_kernels_card(Workspace& workspace) {
  QHBoxLayout* buttons = make_row(nullptr, 0, 8);
  for (const char* name : kernel_examples) {
    QPushButton* open = make_button(name);
    buttons->addWidget(open);
    QObject::connect(open, &QPushButton::clicked, open, [name, &workspace] {
      try {
        Q_EMIT workspace.kernel_wanted(unpack_example(name));
      } catch (const InputError& error) {
        Q_EMIT workspace.problem(error.what());
      }
    });
  }
  return make_topic("Your own kernel", "A few comment lines in a C, OpenCL or CUDA file say what to tune.",
                    buttons);
}

QWidget* make_bandwidth_card(Workspace& workspace) {
  QHBoxLayout* buttons = make_row(nullptr, 0, 8);
  QPushButton* sweep = make_button("Sweep bandwidth");
  buttons->addWidget(sweep);
  QObject::connect(sweep, &QPushButton::clicked, sweep, [&workspace] {
    Q_EMIT workspace.study_wanted(
        workspace.control().start(study::sweep_plan(workspace.devices().preferred(), {})));
  });
  return make_topic("Memory bandwidth", "Heatmaps, live.", buttons);
}

QWidget* make_trace_card(Workspace& workspace) {
  QHBoxLayout* buttons = make_row(nullptr, 0, 8);
  QPushButton* open = make_button("Open a sample");
  buttons->addWidget(open);
  QObject::connect(open, &QPushButton::clicked, open, [&workspace] { open_sample_trace(workspace); });
  return make_topic("Timeline", "Where time goes.", buttons);
}

} // namespace

StartView::StartView(Workspace& workspace) {
  auto* logo = new QLabel;
  logo->setPixmap(QIcon(":/ridgeline/icons/ridgeline.svg").pixmap(QSize(56, 56), devicePixelRatioF()));
  QVBoxLayout* words = make_column(nullptr, 0, 4);
  words->addWidget(make_label("Tune a kernel for this machine", Text::figure));
  words->addWidget(
      make_paragraph(QString("Pick an example. Ridgeline builds, checks and times configs for %1 seconds, "
                             "and you export the fastest as a C library.")
                         .arg(study::default_time_s)));
  QHBoxLayout* top = make_row(nullptr, 0, 16);
  top->addWidget(logo);
  top->addLayout(words, 1);

  auto* cards = new QGridLayout;
  cards->setSpacing(16);
  for (int i = 0; i < std::ssize(examples); ++i) {
    cards->addWidget(make_card(examples[i], workspace, i == 0), i / 2, i % 2);
    cards->setColumnStretch(i % 2, 1);
  }

  QFrame* drop = make_frame("drop");
  make_row(drop, 16, 0)
      ->addWidget(
          make_label(
              "Drop a network, a kernel, a T1 file, a library or a trace here, or a Kernel Tuner cache "
              "or T4 file to explore",
              Text::body, Tone::muted),
          0, Qt::AlignCenter);

  auto* sheet = new QWidget;
  sheet->setMaximumWidth(976);
  QVBoxLayout* column = make_column(sheet, 0, 16);
  column->addStretch(2);
  column->addLayout(top);
  column->addLayout(cards);
  QHBoxLayout* topics = make_row(nullptr, 0, 16);
  topics->addWidget(make_kernels_card(workspace), 2);
  topics->addWidget(make_bandwidth_card(workspace), 1);
  topics->addWidget(make_trace_card(workspace), 1);
  column->addLayout(topics);
  column->addWidget(drop);
  column->addStretch(3);
  auto* page = new QWidget;
  make_row(page, 16, 0)->addWidget(sheet);
  make_column(this, 0, 0)->addWidget(make_scroller(page));
  setFocusProxy(cards->itemAt(0)->widget());
}

} // namespace ridgeline::widgets
