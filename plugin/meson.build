# The library registers the metadata. The plugin and the library both attach and read it.
metas_dep = declare_dependency(sources: files('metas.cpp'), dependencies: [core_dep, gst_deps])
plugin_include = include_directories('.')

cameo_lib = shared_library(
  'gstcameo-1.0',
  'mask_api.cpp', 'meta_types.cpp', 'pose_api.cpp', 'tensor_api.cpp', 'vulkan_api.cpp',
  frame_view_source,
  include_directories: plugin_include,
  dependencies: [metas_dep, vulkan_loader_dep.partial_dependency(compile_args: true)],
  gnu_symbol_visibility: 'inlineshidden',
  version: '0.1.0',
  install: true,
)
introspected_headers = files('gst/cameo/cameo.h', 'gst/cameo/gstcameomaskmeta.h',
                             'gst/cameo/gstcameoposemeta.h', 'gst/cameo/gstcameotensormeta.h')
install_headers(introspected_headers, 'gst/cameo/gstcameovulkan.h',
                subdir: 'gstreamer-1.0/gst/cameo')
import('pkgconfig').generate(
  name: 'gstreamer-cameo-1.0',
  description: 'Masks and frames from Cameo, for applications',
  libraries: ['-L${libdir}', '-lgstcameo-1.0'],
  requires: ['gstreamer-1.0', 'gstreamer-video-1.0'],
  subdirs: 'gstreamer-1.0',
)
cameo_lib_dep = declare_dependency(
  link_with: cameo_lib,
  include_directories: plugin_include,
  dependencies: gst_deps,
)

introspection = get_option('introspection')
if dependency('gobject-introspection-1.0', required: introspection).found()
  add_languages('c', native: false)
  import('gnome').generate_gir(
    cameo_lib,
    sources: introspected_headers,
    namespace: 'GstCameo',
    nsversion: '1.0',
    identifier_prefix: 'GstCameo',
    symbol_prefix: ['gst_cameo', 'gst'],
    header: 'gst/cameo/cameo.h',
    includes: ['Gst-1.0'],
    export_packages: 'gstreamer-cameo-1.0',
    dependencies: dependency('gstreamer-1.0'),
    extra_args: ['--quiet', '--add-init-section=extern void gst_init(int *, char ***); gst_init(NULL, NULL);'],
    install: true,
  )
endif

cameo_plugin = shared_library(
  'gstcameo',
  'plugin.cpp', element_sources,
  cpp_args: '-DCAMEO_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [cameo_lib_dep, metas_dep, vision_dep, cpu_dep, vulkan_dep, gst_vulkan_dep,
                 check_deps],
  gnu_symbol_visibility: 'inlineshidden',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
)
