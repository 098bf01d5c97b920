# An example for GitHub Actions: copy it to .github/workflows/, and name your own agent. The runner
# needs SentVibe, jq and the agent installed, and `sentvibe doctor` must pass on it.
name: Agent
on:
  workflow_dispatch:
    inputs:
      task:
        description: What the agent should do
        required: true
permissions:
  contents: read
jobs:
  agent:
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v4
        with:
          # The agent can read the checkout, and has the network.
          persist-credentials: false
      - name: Run the agent behind the gate
        env:
          TASK: ${{ inputs.task }}
        run: |
          /usr/share/sentvibe/gate-agent "$RUNNER_TEMP/sentvibe" --intent "$TASK" \
            -- codex exec --sandbox workspace-write -- "$TASK"
      - name: Write down what landed
        run: git add --all && git diff --cached --binary >"$RUNNER_TEMP/sentvibe/landed.patch"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: sentvibe
          path: ${{ runner.temp }}/sentvibe
