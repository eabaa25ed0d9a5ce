plugin_sources = files('plugin.cpp') + element_sources + shared_sources
plugin_deps = [cameo_lib_dep, vision_dep, cpu_dep, check_deps, composite_deps, analytics_dep]
cameo_plugin = shared_library(
  'gstcameo', plugin_sources, feature_sources,
  cpp_args: ['-DCAMEO_VERSION="@0@"'.format(meson.project_version()),
             '-DCAMEO_ORIGIN="@0@"'.format(get_option('package-origin'))],
  cpp_pch: '../pch/gst_pch.h',
  dependencies: [plugin_deps, vulkan_dep, gst_vulkan_dep],
  gnu_symbol_visibility: 'inlineshidden',
  link_args: [own_runtime, '-Wl,--version-script=' + meson.current_source_dir() / 'plugin.map'],
  link_depends: 'plugin.map',
  install: true,
  install_dir: plugin_dir,
  # The loader may not know the prefix.
  install_rpath: get_option('prefix') == '/usr' ? '' : '$ORIGIN/..',
)
