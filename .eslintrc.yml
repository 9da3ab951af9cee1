# SPDX-License-Identifier: GPL-2.0-or-later
root: true
extends: eslint:recommended
parserOptions: { ecmaVersion: 2020 }
env: { es6: true, browser: true, node: true }
rules:
  comma-dangle: [error, only-multiline]
  eqeqeq: error
  indent: [error, tab]
  max-len: [error, { code: 110, tabWidth: 4 }]
  no-shadow: error
  no-trailing-spaces: error
  no-var: error
  prefer-const: error
  quotes: [error, single, { avoidEscape: true }]
  semi: error
  strict: [error, global]
  # It takes every property that is set after an await for a race.
  require-atomic-updates: off
overrides:
  - files: [tools/opexport/html/script/*.js]
    rules:
      # These scripts share their names, which tsc checks.
      no-undef: off
      no-unused-vars: off
      # A name from a profile must never be taken for markup or code.
      no-eval: error
      no-new-func: error
      no-restricted-properties:
        [error, { property: innerHTML }, { property: outerHTML }, { property: insertAdjacentHTML }]
