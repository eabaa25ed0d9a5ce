if get_option('b_sanitize') == 'none'
  # Nothing links this. It keeps the sources compiling.
  static_library('sanitizer-help', 'glib_order.cpp', 'stand_ins.cpp', dependencies: gst_deps)
  sanitizer_dep = declare_dependency()
else
  # It is shared, so that gst-launch-1.0 can have it too.
  sanitizer_help = shared_library(
    'sanitizer-help', 'stand_ins.cpp', get_option('b_sanitize') == 'thread' ? 'glib_order.cpp' : [],
    dependencies: gst_deps,
    override_options: ['b_sanitize=none'],
  )
  sanitizer_dep = declare_dependency(link_with: sanitizer_help, link_args: '-Wl,-u,dlclose')
endif
