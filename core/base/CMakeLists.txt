ridgeline_library(base fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS RIDGELINE_VERSION="${PROJECT_VERSION}")
find_package(ZLIB REQUIRED)
target_link_libraries(ridgeline_base PRIVATE ZLIB::ZLIB)
# A recorded space is tens of megabytes of text.
set_source_files_properties(files/json_reader.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-semantic-interposition")
find_path(UTFCPP_HEADERS utf8cpp/utf8.h REQUIRED)
target_include_directories(ridgeline_base SYSTEM PRIVATE ${UTFCPP_HEADERS})
# It passes over every byte of a model.
set_source_files_properties(hash.cpp PROPERTIES COMPILE_OPTIONS -O2)
find_path(XXHASH_HEADERS xxhash.h REQUIRED)
target_include_directories(ridgeline_base SYSTEM PRIVATE ${XXHASH_HEADERS})
