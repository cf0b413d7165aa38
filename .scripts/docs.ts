/** Writes the docs that are made from the schema of agents.yaml. */
import { writeFileSync } from 'node:fs';
import { jsonSchema, referencePage } from '../src/roster/reference';

writeFileSync(new URL('../docs/agents-reference.md', import.meta.url), referencePage());
writeFileSync(new URL('../docs/agents.schema.json', import.meta.url), jsonSchema());
