# Give a recipe in `args`, or data files and options. docs/build-systems.md has an example.
- id: treegen-check
  name: treegen model and code are up to date
  entry: treegen build --check
  language: python
  pass_filenames: false
  always_run: true
- id: treegen-build
  name: rebuild treegen model and code
  entry: treegen build --quiet
  language: python
  pass_filenames: false
  always_run: true
