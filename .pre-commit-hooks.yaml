- id: clcompat-lint
  name: clcompat lint
  description: Lint OpenCL C files. Needs no OpenCL driver.
  entry: clcompat check --lint-only
  language: python
  files: (?i)\.cl$
  require_serial: true
- id: clcompat-check
  name: clcompat check
  description: Lint OpenCL C files, and build them on every installed driver.
  entry: clcompat check
  language: python
  files: (?i)\.cl$
  require_serial: true
