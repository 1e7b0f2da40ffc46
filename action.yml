name: spirule
description: Validate SPIR-V with a prebuilt spirule, and leave it on PATH for later steps
inputs:
  args:
    description: What follows `spirule validate`, separated by spaces. With none, spirule is only installed.
    default: ""
  version:
    description: The release to download
    default: 0.1.0
  releases:
    description: Where releases lie, each in a folder named after its tag. The default is this action's repository.
    default: ""
  spirv-val:
    description: Also put spirule on PATH under the name spirv-val
    default: "false"
runs:
  using: composite
  steps:
    # Inputs reach the shell as variables, so that none of them is read as a command.
    - shell: bash
      env:
        VERSION: ${{ inputs.version }}
        RELEASES: ${{ inputs.releases || format('https://github.com/{0}/releases/download', github.action_repository) }}
        SPIRV_VAL: ${{ inputs.spirv-val }}
      run: |
        home=$(bash "$GITHUB_ACTION_PATH/packaging/fetch" "$RELEASES/v$VERSION" "$VERSION" "$RUNNER_TEMP/spirule")
        echo "$home/bin" >> "$GITHUB_PATH"
        if [ "$SPIRV_VAL" = true ]; then echo "$home/spirv-val" >> "$GITHUB_PATH"; fi
    - if: inputs.args != ''
      shell: bash
      env:
        ARGS: ${{ inputs.args }}
      run: |
        # shellcheck disable=SC2086
        spirule validate --format github $ARGS
