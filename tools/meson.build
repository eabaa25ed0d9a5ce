json_dep = dependency('nlohmann_json', required: get_option('command'), include_type: 'system')
if get_option('command').disabled() or not json_dep.found()
  subdir_done()
endif

executable(
  'cameo',
  'command/main.cpp',
  'command/report/charts.cpp',
  'command/report/page.cpp',
  'command/report/reader.cpp',
  'command/report/report.cpp',
  'command/report/run.cpp',
  cpp_args: '-DCAMEO_VERSION="@0@"'.format(meson.project_version()),
  include_directories: root_include,
  dependencies: json_dep,
  install: true,
)
