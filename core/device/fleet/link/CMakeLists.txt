# The NATS client's own CMake package is broken in Debian 12.
find_library(NATS_LIBRARY NAMES nats nats_static REQUIRED)
find_path(NATS_INCLUDE nats/nats.h REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(nlohmann_json REQUIRED)

ridgeline_library(fleet_link ridgeline_measure_workers)
target_include_directories(ridgeline_fleet_link SYSTEM PRIVATE ${NATS_INCLUDE})
target_link_libraries(ridgeline_fleet_link PRIVATE ${NATS_LIBRARY} OpenSSL::SSL OpenSSL::Crypto nlohmann_json::nlohmann_json)
