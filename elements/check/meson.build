check_deps = [
  dependency('gstreamer-audio-1.0', version: gst_version, include_type: 'system'),
  dependency('nlohmann_json', include_type: 'system'),
]
element_sources += files(
  'check.cpp', 'clocks.cpp', 'journal.cpp', 'results.cpp', 'settings.cpp', 'verifier.cpp',
)
