find_package(Qt6 6.2 REQUIRED COMPONENTS Widgets Charts Svg DBus)

ridgeline_sources()
add_library(ridgeline_widgets STATIC ${sources} ${PROJECT_SOURCE_DIR}/resources/resources.qrc)
target_include_directories(ridgeline_widgets PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(ridgeline_widgets PUBLIC QT_NO_KEYWORDS)
target_link_libraries(ridgeline_widgets
  PUBLIC Qt6::Widgets Qt6::Charts ridgeline_study ridgeline_export ridgeline_analysis ridgeline_trace_importers
         ridgeline_capture ridgeline_explain ridgeline_fleet
  PRIVATE Qt6::Svg Qt6::DBus)

set_target_properties(ridgeline_widgets PROPERTIES AUTOMOC ON AUTORCC ON)
ridgeline_unity(ridgeline_widgets)
# The timeline writes its own pixels, in loops that must be vectorised to meet the `timeline` benchmark's frame.
set_source_files_properties(timeline/painting/coverage.cpp timeline/painting/strip.cpp
                            timeline/painting/track_painter.cpp
                            PROPERTIES COMPILE_OPTIONS -O3)
