element_sources += files(
  'animation_lap.cpp',
  'backdrop.cpp',
  'caps.cpp',
  'composite.cpp',
  'frame_queue.cpp',
  'key_output.cpp',
  'negotiator.cpp',
  'pace.cpp',
  'people_source.cpp',
  'picture.cpp',
  'picture_file.cpp',
  'picture_loader.cpp',
  'qos.cpp',
  'renderer.cpp',
  'side_pad.cpp',
  'video_lap.cpp',
  'video_loop.cpp',
)
# giflib has no pkg-config file of its own.
composite_deps = [cxx.find_library('gif', has_headers: 'gif_lib.h'),
                  dependency('libwebpdemux', include_type: 'system'),
                  dependency('libwebp', include_type: 'system')]
