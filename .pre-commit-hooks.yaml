# pre-commit builds this repository's wheel, which needs Rust. docs/recipes.md has a hook that takes a built wheel.
- id: spirule
  name: spirule
  description: Validate SPIR-V modules
  entry: spirule validate
  language: python
  files: '(?i)\.(spv|spirv|spvasm)$'
  require_serial: true
