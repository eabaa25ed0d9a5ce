# The library registers the metadata. It and the plugin each have a copy of these.
shared_sources = files('frame_view.cpp', 'metas.cpp', 'outline_link.cpp', 'reframing.cpp')
library_include = include_directories('.')

introspected_headers = files('gst/cameo/cameo.h', 'gst/cameo/gstcameomaskmeta.h',
                             'gst/cameo/gstcameoobjectmeta.h', 'gst/cameo/gstcameoposemeta.h',
                             'gst/cameo/gstcameotensormeta.h')
library_headers = introspected_headers
library_sources = files('mask_api.cpp', 'meta_transforms.cpp', 'meta_types.cpp', 'object_api.cpp',
                        'pose_api.cpp', 'serialisation.cpp', 'tensor_api.cpp')
library_deps = [core_dep, gst_deps]
if has_vulkan
  library_headers += files('gst/cameo/gstcameovulkan.h')
  library_sources += files('vulkan_api.cpp')
  library_deps += vulkan_loader_dep.partial_dependency(compile_args: true)
endif

# GStreamer brings in libunwind, whose unwinder has the same names as libgcc_s's. The order in which
# a program loads its libraries decides which of the two the shared libstdc++ uses, and an exception
# that meets both crashes. So the library and the plugin each carry a C++ runtime of their own.
own_runtime = ['-static-libstdc++', '-static-libgcc']

# Hidden visibility alone would leave the standard library's templates exported.
cameo_lib = shared_library(
  'gstcameo-1.0', library_sources, shared_sources,
  cpp_pch: '../pch/gst_pch.h',
  include_directories: library_include,
  dependencies: library_deps,
  gnu_symbol_visibility: 'inlineshidden',
  link_args: [own_runtime, '-Wl,--version-script=' + meson.current_source_dir() / 'library.map'],
  link_depends: 'library.map',
  version: '0.1.0',
  install: true,
)
install_headers(library_headers, subdir: 'gstreamer-1.0/gst/cameo')
import('pkgconfig').generate(
  name: 'gstreamer-cameo-1.0',
  description: 'Masks and frames from Cameo, for applications',
  libraries: ['-L${libdir}', '-lgstcameo-1.0'],
  requires: ['gstreamer-1.0', 'gstreamer-video-1.0'],
  subdirs: 'gstreamer-1.0',
)
cameo_lib_dep = declare_dependency(
  link_with: cameo_lib,
  include_directories: library_include,
  dependencies: gst_deps,
)

# The scanner has to run a program for the target.
introspection = get_option('introspection').disable_auto_if(meson.is_cross_build())
has_introspection = dependency('gobject-introspection-1.0', required: introspection).found()
if has_introspection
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
