# Baton's own coder, explorer and reviewer stand beside the agents that a project defines here.
agents:
  writer:
    description: Writes documentation for users.
    prompt: Be brief, and show a working example.
    tools: [Read, Grep, Glob, Edit, Write]
    writes: ["**/*.md"]

# Checks run on the proposed changes, before you apply them.
checks:
  test: node --test
