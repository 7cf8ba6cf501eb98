library_sources += files(
  'forms.c', 'record.c', 'spec.c',
  'decomposition/batch.c', 'decomposition/host.c', 'decomposition/plan.c', 'decomposition/run.c',
  'eigh/eigh.c',
  'hadamard/enqueue.c', 'hadamard/factor.c', 'hadamard/paley.c', 'hadamard/plan.c',
  'hadamard/prepare.c', 'hadamard/run.c',
  'psd/batched.c', 'psd/batched_filter.c', 'psd/batched_jacobi.c', 'psd/check.c', 'psd/choose.c',
  'psd/create.c', 'psd/deflate.c', 'psd/exact.c', 'psd/filter.c', 'psd/items.c', 'psd/lobpcg.c',
  'psd/plan.c', 'psd/prepare.c', 'psd/problem.c', 'psd/project.c', 'psd/request.c', 'psd/ritz.c',
  'psd/run.c', 'psd/search.c', 'psd/shortcut.c', 'psd/shortcut_design.c', 'psd/single.c',
  'psd/sketch.c', 'psd/staging.c', 'psd/warm.c',
  'svd/svd.c',
  'symm/function.c', 'symm/plan.c', 'symm/run.c', 'symm/variants.c',
)
