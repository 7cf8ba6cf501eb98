tests += {
  'packs/command': [eigenkiln],
  'packs/coverage': [internals],
  'packs/formats': [internals],
  'packs/prebuild': [internals],
}
