library_sources = files(
  'cache/directory.c',
  'cache/entry.c',
  'decomposition/batch.c',
  'decomposition/host.c',
  'decomposition/jacobi.c',
  'decomposition/plan.c',
  'decomposition/run.c',
  'eigh/eigh.c',
  'eigh/host.c',
  'psd/alone.c',
  'psd/batched_filter.c',
  'psd/check.c',
  'psd/choose.c',
  'psd/create.c',
  'psd/deflate.c',
  'psd/design.c',
  'psd/exact.c',
  'psd/filter.c',
  'psd/lobpcg.c',
  'psd/members.c',
  'psd/plan.c',
  'psd/prepare.c',
  'psd/problem.c',
  'psd/project.c',
  'psd/request.c',
  'psd/ritz.c',
  'psd/run.c',
  'psd/search.c',
  'psd/sketch.c',
  'psd/spectrum.c',
  'psd/stage.c',
  'psd/staging.c',
  'psd/together.c',
  'psd/warm.c',
  'runtime/arguments.c',
  'runtime/buffer.c',
  'runtime/context.c',
  'runtime/device.c',
  'runtime/error.c',
  'runtime/host_array.c',
  'runtime/kernel.c',
  'runtime/platform.c',
  'runtime/program.c',
  'runtime/sized.c',
  'runtime/stream.c',
  'runtime/view.c',
  'svd/svd.c',
)
foreach part : ['product', 'dense', 'hadamard', 'symm']
  subdir(part)
endforeach
library_dependencies = [opencl, clblast, dependency('libxxhash'), maths, threads]

libeigenkiln = library('eigenkiln', kernelgen_sources, library_sources,
  c_args: '-DEK_VERSION="@0@"'.format(meson.project_version()),
  include_directories: all_headers,
  dependencies: library_dependencies,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)
install_subdir('../include/eigenkiln', install_dir: get_option('includedir'))
import('pkgconfig').generate(libeigenkiln,
  description: 'Spectral linear algebra for any OpenCL device',
  libraries: opencl,
)

eigenkiln = declare_dependency(
  link_with: libeigenkiln,
  include_directories: public_headers,
  dependencies: [opencl, maths],
)
meson.override_dependency('eigenkiln', eigenkiln)

# The same code with its hidden symbols in reach, for tests and tools.
internals = declare_dependency(
  link_with: static_library('internals', objects: libeigenkiln.extract_all_objects(recursive: true)),
  include_directories: all_headers,
  dependencies: library_dependencies,
)
