find_package(OpenSSL 3 REQUIRED)
ridgeline_library(fleet_server ridgeline_fleet_link)
target_link_libraries(ridgeline_fleet_server PRIVATE OpenSSL::Crypto)
