# The page and its server. As objects, since libgcac.so exports nothing from an archive.
find_package(nlohmann_json REQUIRED)
gcac_find_library(EVENT_HTTP_LIBRARY event_extra)
gcac_find_library(EVENT_LIBRARY event_core)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gcac_viewer OBJECT ${sources})
target_link_libraries(gcac_viewer PUBLIC gcac_api_objects nlohmann_json::nlohmann_json ${EVENT_HTTP_LIBRARY} ${EVENT_LIBRARY})
target_sources(gcac_viewer INTERFACE $<TARGET_OBJECTS:gcac_api_objects>)
gcac_embed(gcac_viewer page_files page/*.html page/*.css page/*.js page/*.svg page/thumbnails/*.webp)
