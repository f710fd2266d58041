# Everything comes from the system; scripts/build has the Debian package names.

find_package(Threads REQUIRED)
find_package(TBB REQUIRED)
find_package(Boost REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(hwy REQUIRED)
find_package(fmt REQUIRED)

# Header-only, and without CMake packages.
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
