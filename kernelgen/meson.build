kernelgen_sources = files(
  'amd.c',
  'convert.c',
  'epilogue.c',
  'intel.c',
  'lanes.c',
  'measure.c',
  'mma.c',
  'mma_product.c',
  'mma_thin.c',
  'nvidia.c',
  'pipeline.c',
  'prelude.c',
  'profiles.c',
  'rebuild.c',
  'source.c',
  'storage.c',
  'teams.c',
  'thin.c',
  'tile.c',
  'tiled_product.c',
  'vectors.c',
  'view.c',
  'wgmma_product.c',
)
foreach operation : ['cones', 'dense', 'hadamard', 'jacobi', 'symm']
  subdir(operation)
endforeach
