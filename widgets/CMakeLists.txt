find_package(Qt6 6.2 REQUIRED COMPONENTS Widgets Charts Svg DBus)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(ridgeline_widgets STATIC ${sources} ${PROJECT_SOURCE_DIR}/resources/resources.qrc)
target_include_directories(ridgeline_widgets PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(ridgeline_widgets PUBLIC QT_NO_KEYWORDS)
target_link_libraries(ridgeline_widgets
  PUBLIC Qt6::Widgets Qt6::Charts ridgeline_study ridgeline_export ridgeline_analysis ridgeline_trace_formats
         ridgeline_capture ridgeline_explain ridgeline_fleet
  PRIVATE Qt6::Svg Qt6::DBus)

# Qt's headers take longer to compile than our code, so each folder is compiled as one unit. Private names
# must therefore differ between the files of a folder.
set_target_properties(ridgeline_widgets PROPERTIES AUTOMOC ON AUTORCC ON UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source ${sources})
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
# The timeline writes its own pixels, in loops that must be vectorised to meet the `timeline` benchmark's frame.
set_source_files_properties(timeline/coverage.cpp timeline/strip.cpp timeline/track_painter.cpp
                            PROPERTIES COMPILE_OPTIONS -O3)
