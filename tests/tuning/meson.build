tests += {
  'tuning/command': [eigenkiln],
  'tuning/contest': [internals],
  'tuning/followed': [internals],
  'tuning/selftest': [internals],
  'tuning/stored': [internals],
}
